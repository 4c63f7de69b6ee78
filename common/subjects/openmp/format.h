/* The OpenMP blocks of the profile file. The rules of common/format.h hold here too. */
#pragma once

#include "common/subjects/counters/format.h"

enum openmp_kind {
    OPENMP_NONE,
    OPENMP_PARALLEL,
    OPENMP_TEAMS,
    OPENMP_LOOP,
    OPENMP_SECTIONS,
    OPENMP_BARRIER,
    OPENMP_SINGLE,
    OPENMP_MASTER,
    OPENMP_CRITICAL,
    OPENMP_TASK,
    OPENMP_TASKWAIT,
    OPENMP_TASKLOOP,
    /* These two occur only in a trace. */
    OPENMP_IMPLICIT_TASK,
    OPENMP_IMPLICIT_BARRIER,
    OPENMP_KIND_COUNT
};

enum openmp_state {
    STATE_WORK,
    STATE_IMPLICIT_BARRIER,
    STATE_EXPLICIT_BARRIER,
    STATE_TASKWAIT,
    STATE_LOCK,
    STATE_COUNT
};

static inline bool opens_team(uint32_t kind)
{
    return kind == OPENMP_PARALLEL || kind == OPENMP_TEAMS;
}

/* An outlined function's start, or an address inside the call to the runtime. */
struct openmp_code {
    uint64_t offset;
    uint32_t module;
    uint32_t kind;
};

/* The bits of a team's `is_nested` in the profile. */
enum {
    NESTED_IN_THREADS = 1, /* Some team around it has several threads. */
    NESTED_IN_ITSELF = 2   /* Some team around it is of the same construct. */
};

/* What one thread did in one construct, as one member of teams of one size.
 *
 * A worker does not learn when a parallel construct ends. So in a team's records the time in implicit
 * barriers is left to the reader: it is what remains of the time of thread 0. */
struct openmp_record {
    struct openmp_code code, enclosing;
    uint32_t thread_number, team_actual, team_requested;
    uint32_t is_nested;
    uint64_t count;
    uint64_t timed_count; /* libgomp does not tell when a single construct ends. */
    uint64_t time_ns, min_ns, max_ns, latest_ns, latest_at_ns;
    uint64_t spent_ns[STATE_COUNT];
    uint64_t tasks_created, tasks_run;
    uint64_t frequency_sum_khz, frequency_readings;
    uint64_t opened_at_ns;   /* Thread 0 of a team: the execution that has not ended, or 0. */
    uint64_t state_since_ns; /* Any member: the stretch that is not yet in spent_ns, or 0. */
    uint32_t state;
    uint32_t open_count; /* Other constructs: how many executions the thread is inside. */
    struct counts_record counts;
};

enum { OPENMP_SAW_GOMP = 1, OPENMP_SAW_OMPT = 2 };

struct openmp_process_record {
    uint32_t interfaces;
    uint32_t lacks_ompt;    /* LLVM's runtime ran constructs, and another tool or none had OMPT. */
    uint64_t lost_events;   /* There was no room for their records. */
    uint64_t dropped_spans; /* Past the limit of the trace. */
};

/* One execution by one thread, with --trace. */
struct construct_span_record {
    struct span_record span; /* Of the kind TRACE_CONSTRUCT. */
    uint32_t id, parent;     /* Unique in the process; 0 for none. */
    uint64_t wait_ns;
    struct openmp_code code;
    uint32_t thread_number, team_actual;
};

/* The same in the files of the first release, which have it in a block of its own. */
struct openmp_span_record {
    uint64_t id, parent;
    uint64_t begin_at_ns, end_at_ns; /* The end is 0 if it never came. */
    uint64_t wait_ns;
    struct openmp_code code;
    uint32_t thread_number, team_actual;
};
