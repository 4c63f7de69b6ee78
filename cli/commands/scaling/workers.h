/* Who does a run's work: its ranks, and in each the threads that can work side by side. */
#pragma once

#include "cli/model/model.h"

enum role {
    ROLE_HELPER, /* It does next to nothing, as a library's sleeping thread or a shell. */
    ROLE_LEADER, /* The main thread of a rank, or of the program. */
    ROLE_MEMBER,
};

struct workers {
    uint32_t ranks, count;                  /* Of the whole job. Without MPI there is one rank. */
    uint32_t seen_ranks, seen_count;        /* Those in the model. */
    bool is_job, has_runtime;               /* Ranks that met, and a runtime that forms teams of threads. */
    bool are_processes;                     /* Instead of threads. */
    bool leader_joins;                      /* It works beside the members, instead of waiting for them. */
    VECTOR(const struct process *) leaders; /* One for each rank in the model, and at least one. */
    enum role *roles;                       /* By the model's thread. */
    double absent_s;       /* Summed over the workers: before their rank began, and after it ended. */
    double members_busy_s; /* Summed over the ranks: how long their members' work must have taken. */
};

static inline uint32_t ranks_of(const struct model *model)
{
    return max_u64(max_u64(model->job_size, model->rank_count), 1);
}

/* `threads` is the user's own count for one rank, or 0. The model must have its charges. */
struct workers find_workers(const struct model *model, uint32_t threads);

/* Such as "4 ranks", "1 thread" or "4 ranks x 2 threads". */
char *describe_workers(const struct workers *workers);
