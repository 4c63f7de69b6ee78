#include "preload/sandbox/filter.h"

#include <criterion/criterion.h>
#include <errno.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "test/unit/random.h"

enum { FIRST_RANDOM = 3, RULES = 14, SEEN_ALLOWED = 1, SEEN_REFUSED = 2 };

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define ALLOW BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW)
#define REFUSE BPF_STMT(BPF_RET, SECCOMP_RET_ERRNO | EDOM)

static struct sock_filter random_rule(uint64_t *seed, unsigned rules_behind, bool reads_arguments)
{
    static const uint16_t tests[] = {BPF_JEQ, BPF_JGT, BPF_JGE, BPF_JSET};
    uint32_t near = random_below(seed, 2) ? SYS_getppid - 1 + random_below(seed, 3) : random_below(seed, 4);
    const struct sock_filter choices[] = {LOAD(nr),
                                          LOAD(arch),
                                          ALLOW,
                                          REFUSE,
                                          BPF_STMT(BPF_ALU | BPF_AND | BPF_K, near),
                                          BPF_STMT(BPF_JMP | BPF_JA, random_below(seed, rules_behind)),
                                          LOAD(args[0])};

    if (random_below(seed, 2))
        return choices[random_below(seed, COUNT_OF(choices) - !reads_arguments)];
    return (struct sock_filter)BPF_JUMP(BPF_JMP | tests[random_below(seed, COUNT_OF(tests))], near,
                                        random_below(seed, rules_behind), random_below(seed, rules_behind));
}

static int ask_the_kernel(struct sock_filter *rules)
{
    int seen = 0;

    if (fork() == 0) {
        prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
        if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){RULES, rules}) == 0)
            for (long argument = 0; argument < 256; argument++)
                seen |= syscall(SYS_getppid, argument) < 0 ? SEEN_REFUSED : SEEN_ALLOWED;
        _exit(seen);
    }
    wait(&seen);
    return WEXITSTATUS(seen);
}

Test(filter, the_verdict_is_the_kernels_and_never_milder_whatever_the_arguments)
{
    unsigned refusals = 0;

    for (uint64_t round = 0, seed = 1; round < 200; round++) {
        struct sock_filter rules[RULES] = {LOAD(nr), BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_getppid, 1, 0), ALLOW,
                                           [RULES - 1] = REFUSE};
        bool reads_arguments = round % 2;
        for (unsigned i = FIRST_RANDOM; i < RULES - 1; i++)
            rules[i] = random_rule(&seed, RULES - 1 - i, reads_arguments);
        int seen = ask_the_kernel(rules);
        if (!seen)
            cr_skip_test("this kernel takes no seccomp filter");
        refusals += (seen & SEEN_REFUSED) != 0;
        if ((seen & SEEN_REFUSED) || !reads_arguments)
            cr_assert_eq(filter_judge(rules, RULES, SYS_getppid),
                         seen & SEEN_REFUSED ? FILTER_MAY_REFUSE : FILTER_ALLOWS);
    }
    cr_assert(refusals > 20 && refusals < 180);
}
