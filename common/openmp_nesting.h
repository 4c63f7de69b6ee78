/* The bits of a team's `is_nested` in the profile. */
#pragma once

enum {
    NESTED_IN_THREADS = 1, /* Some team around it has several threads. */
    NESTED_IN_ITSELF = 2   /* Some team around it is of the same region. */
};
