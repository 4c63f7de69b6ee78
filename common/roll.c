#include "common/roll.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <unistd.h>

static int open_roll(const char *folder, int flags)
{
    struct text path = TEXT(PATH_MAX);

    TEXT_ADD(&path, folder, "/" ROLL_NAME);
    return open(path.chars, flags | O_NOFOLLOW | O_CLOEXEC, 0666);
}

uint64_t job_run_id(const struct job *job, unsigned earlier_turns)
{
    return hash_mix(hash_mix(job->id, job->size), earlier_turns) | 1;
}

static unsigned sign(int roll, const struct job *job)
{
    const uint64_t own_word = job_run_id(job, 0);
    const off_t place = (off_t)sizeof own_word + job->rank;
    uint64_t word = 0;
    uint8_t turns = 0;

    if (pread(roll, &word, sizeof word, 0) < 0 || (!word && pwrite(roll, &own_word, sizeof word, 0) < 0))
        return 0;
    if (word && word != own_word)
        return ROLL_OF_ANOTHER_JOB;
    if (job->rank == NO_RANK || pread(roll, &turns, 1, place) < 0)
        return 0;
    return turns == UINT8_MAX || pwrite(roll, &(uint8_t){turns + 1}, 1, place) == 1 ? turns : 0;
}

unsigned roll_sign(const char *folder, const struct job *job)
{
    struct rlimit limit = {0};

    /* A write past this limit would bring SIGXFSZ. */
    getrlimit(RLIMIT_FSIZE, &limit);
    /* Without O_DSYNC, NFS may write the whole page, and with it its stale copy of other hosts' bytes. */
    int roll =
        limit.rlim_cur > sizeof(uint64_t) + job->rank ? open_roll(folder, O_RDWR | O_CREAT | O_DSYNC) : -1;
    if (roll < 0)
        return 0;
    /* A step's shell may start several runs at once. True ranks take no lock, which a cluster might be slow
     * to give. */
    if (job->may_be_alone)
        flock(roll, LOCK_EX);
    unsigned turns = sign(roll, job);
    close(roll);
    return turns;
}

bool roll_has_other_ranks(const char *folder)
{
    int roll = open_roll(folder, O_RDONLY);
    bool has_others = roll >= 0 && lseek(roll, 0, SEEK_END) > (off_t)sizeof(uint64_t) + 1;

    if (roll >= 0)
        close(roll);
    return has_others;
}
