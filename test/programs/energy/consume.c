/* Plays the hardware: it uses energy by writing it to the counters of a powercap tree.
 *
 * usage: consume TREE STEP...
 *   add:ZONE:JOULES    at once
 *   cool:WATTS:SECONDS, hot:WATTS:SECONDS    on intel-rapl:0, while spinning in a function of that name
 *   hide:ZONE, show:ZONE, spoil:ZONE    takes its counter away, puts it back, or fills it with text
 *   readings:N    waits until the poller has read intel-rapl:0 that often
 *   touch:FILE, await:FILE, only:RANK (other ranks skip the rest), kill */
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "burn.h"

static char tree[PATH_MAX / 2];

static const char *path_of(const char *zone, const char *name)
{
    static char paths[2][PATH_MAX];
    static int turn;

    turn = !turn;
    snprintf(paths[turn], PATH_MAX, "%s/%s/%s", tree, zone, name);
    return paths[turn];
}

static long long read_number(const char *path)
{
    FILE *file = fopen(path, "r");
    long long number;

    if (!file || fscanf(file, "%lld", &number) != 1)
        abort();
    fclose(file);
    return number;
}

static void write_text(const char *path, const char *text)
{
    FILE *file = fopen(path, "w");

    if (!file || fputs(text, file) < 0 || fclose(file) != 0)
        abort();
}

/* The truth is in a file of its own, so it goes on while the counter is hidden. */
static void add(const char *zone, double joules, int shows)
{
    long long range = read_number(path_of(zone, "max_energy_range_uj"));
    char text[32];

    snprintf(text, sizeof text, "%lld\n",
             (read_number(path_of(zone, "truth")) + (long long)(joules * 1e6 + 0.5)) % range);
    write_text(path_of(zone, "truth"), text);
    if (!shows)
        return;
    write_text(path_of(zone, "next"), text);
    rename(path_of(zone, "next"), path_of(zone, "energy_uj"));
}

struct phase {
    double watts, seconds, start;
    long long first, range;
    int fd;
};

static struct phase begin_phase(double watts, double seconds)
{
    return (struct phase){watts,
                          seconds,
                          clock_seconds(CLOCK_MONOTONIC),
                          read_number(path_of("intel-rapl:0", "energy_uj")),
                          read_number(path_of("intel-rapl:0", "max_energy_range_uj")),
                          open(path_of("intel-rapl:0", "energy_uj"), O_WRONLY)};
}

/* Writes in place, with a fixed width, since that is quick and whole. Returns 0 at the end. */
static int draw(const struct phase *phase)
{
    double elapsed = clock_seconds(CLOCK_MONOTONIC) - phase->start;
    char text[32];
    int length =
        sprintf(text, "%019lld\n", (phase->first + (long long)(phase->watts * elapsed * 1e6)) % phase->range);

    if (pwrite(phase->fd, text, length, 0) != length)
        abort();
    return elapsed < phase->seconds;
}

HOT void cool(struct phase phase)
{
    while (draw(&phase))
        for (int i = 0; i < BURN_STEP; i++)
            __asm__ volatile("");
}

HOT void hot(struct phase phase)
{
    while (draw(&phase))
        for (int i = 0; i < BURN_STEP; i++)
            __asm__ volatile("");
}

/* A counter that stands still is opened at each reading, so this needs no guess at the poller's pace. */
static void await_readings(long count)
{
    int fd = inotify_init();
    char events[4096];

    if (inotify_add_watch(fd, path_of("intel-rapl:0", "energy_uj"), IN_OPEN) < 0)
        abort();
    while (count > 0)
        count -= read(fd, events, sizeof events) > 0;
    close(fd);
}

static const char *after(const char *step, const char *verb)
{
    return strncmp(step, verb, strlen(verb)) == 0 ? step + strlen(verb) : NULL;
}

static void take(char *step)
{
    char *last = strrchr(step, ':');
    const char *rest;

    if ((rest = after(step, "add:"))) {
        *last = '\0';
        add(rest, strtod(last + 1, NULL), access(path_of(rest, "energy_uj"), F_OK) == 0);
    } else if ((rest = after(step, "cool:"))) {
        cool(begin_phase(strtod(rest, NULL), strtod(last + 1, NULL)));
    } else if ((rest = after(step, "hot:"))) {
        hot(begin_phase(strtod(rest, NULL), strtod(last + 1, NULL)));
    } else if ((rest = after(step, "hide:"))) {
        unlink(path_of(rest, "energy_uj"));
    } else if ((rest = after(step, "show:"))) {
        add(rest, 0, 1);
    } else if ((rest = after(step, "spoil:"))) {
        write_text(path_of(rest, "energy_uj"), "12 volts\n");
    } else if ((rest = after(step, "readings:"))) {
        await_readings(strtol(rest, NULL, 10));
    } else if ((rest = after(step, "touch:"))) {
        write_text(rest, "");
    } else if ((rest = after(step, "await:"))) {
        while (access(rest, F_OK) != 0)
            usleep(2000);
    } else {
        raise(strcmp(step, "kill") == 0 ? SIGKILL : SIGABRT);
    }
}

int main(int argc, char **argv)
{
    const char *rank = getenv("OMPI_COMM_WORLD_RANK") ? getenv("OMPI_COMM_WORLD_RANK") : getenv("PMI_RANK");

    snprintf(tree, sizeof tree, "%s", argv[1]);
    for (int i = 2; i < argc; i++) {
        if (!after(argv[i], "only:"))
            take(argv[i]);
        else if (!rank || strcmp(rank, after(argv[i], "only:")) != 0)
            break;
    }
    return 0;
}
