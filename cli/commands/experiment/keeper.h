/* One run, under a process of its own that adopts whatever the run leaves behind and ends it: at the time
 * limit, at the run's end, or when hotbin is gone, however it went. */
#pragma once

#include <sys/types.h>

#include "cli/commands/experiment/plan.h"

struct outcome {
    int wait_status;
    bool timed_out, was_cancelled;
    uint32_t leftovers;   /* Processes that outlived the command, and were ended. */
    uint32_t survivors;   /* Those that not even SIGKILL ended. */
    char output[4 * KIB]; /* The end of stdout and stderr, as a string. */
};

struct keeper {
    pid_t pid;
    int socket;
};

/* The keeper closes `private_fd`, and holds all other descriptors until the run's last process has gone. */
struct keeper keeper_start(const struct test_case *test, const char *profile, int private_fd);

/* Whether the outcome is there. A signal cuts the wait short. */
bool keeper_wait(const struct keeper *keeper, int timeout_ms);

/* Ends the run if it is still going. */
struct outcome keeper_finish(const struct keeper *keeper);
