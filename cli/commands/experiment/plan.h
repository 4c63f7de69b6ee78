/* An experiment's cases: each command with each combination of its values, ready to start. */
#pragma once

#include "cli/commands/experiment/launch.h"

struct plan {
    struct design design;
    VECTOR(struct test_case) cases;
    uint64_t seed;
};

/* Fails on the first mistake, with its line. A missing program or folder is one. */
struct plan plan_read(const char *path);
