/* What we keep for the process and for each thread, and the readings of their clocks.
 * Safe in a signal handler. */
#pragma once

#include <signal.h>

#include "common/subjects/regions/format.h"
#include "preload/sample/node_counts.h"
#include "preload/sample/team.h"
#include "preload/sample/tree.h"

struct sampler {
    struct process_record *record; /* NULL when this process is not profiled. */
    uint64_t start_monotonic_ns;
    uint64_t cpu_read_at_ns;
    uint64_t inherited_peak_kib; /* getrusage remembers the peak of the image before exec. */
    uint64_t traced[2];          /* Samples, and the rest. */
    bool traces_samples, traces_calls;
    uint32_t label_count;
    uint32_t is_paused, is_finished;
};

/* The call that a thread is in, when samples should name that and not the code below it. */
struct open_call {
    const void *frame; /* Of our wrapper; NULL when there is no such call. */
    uintptr_t return_address;
    uint32_t label;
};

/* What raises the thread's signal. */
struct trigger {
    enum source_kind source;
    void *event_page; /* The mapping that keeps a perf event alive. */
    /* Kept only for an event that has to rest in blocking calls; 0 for none. The host may close it. */
    int event_fd;
    uint64_t event_id;
    int timer, watchdog; /* The kernel's ids, or NO_TIMER. */
    struct eventset *eventset;
};

enum { NO_TIMER = -1 };

/* A blocking call, during which the trigger rests. */
struct wait {
    const void *frame;
    struct tree_node node;
    uint64_t time_to_sample_ns;
};

/* The regions of hotbin.h that a thread is in, outermost first. */
struct open_regions {
    uint32_t depth;
    uint32_t labels[MAX_REGION_DEPTH]; /* 0 for a recursive execution. */
};

struct sampled_thread {
    struct thread_record *record;
    uint32_t tid;
    struct open_call call;
    struct team_view team;
    struct stack_bounds stack;
    void *work_stack_top; /* Our code runs here, so that it needs no room on the host's stacks. */
    struct trigger trigger;
    struct wait wait;

    const siginfo_t *signal;
    const ucontext_t *context;
    uint64_t last_registers, last_handled_at_ns;
    uint32_t backlog;

    struct cpu_times cpu_at_start, cpu_of_earlier_threads;
    uint64_t cpu_read_at_ns;
    struct thread_usage usage_offset; /* From the kernel's figures to the record's. */
    struct counters counters;
    struct node_counts node_counts;
    struct record_list traced_samples;

    struct bucket_set *buckets; /* Set when PAPI_profil does the counting. */
    struct index bucket_ranges;

    /* The rest is not the handler's business. */
    struct mpi_thread *mpi;
    struct openmp_thread *openmp;
    struct region_thread *region_state;
    struct record_list traced_calls;
    struct sampled_thread *next, *previous;
    void *(*routine)(void *);
    void *argument;
    size_t stack_bytes;
    stack_t own_signal_stack, host_signal_stack;

    struct open_regions regions;
    struct tree tree;
    struct call_stack call_stack;
};

extern struct sampler sampler;
extern THREAD_LOCAL struct sampled_thread *current_thread;

/* The time since this process image began. */
static inline uint64_t process_age_ns(void)
{
    return clock_ns(CLOCK_MONOTONIC) - sampler.start_monotonic_ns;
}

/* An exception or a longjmp can leave a call without its wrapper knowing; then SP is above it, or later
 * calls have overwritten its return address. */
static inline bool is_in_open_call(const struct sampled_thread *thread, uintptr_t sp)
{
    return sp < (uintptr_t)thread->call.frame &&
           cursor_from_frame(thread->call.frame).pc == thread->call.return_address;
}

/* A stretch of our own work that took longer than this was preempted, which is not our cost. */
static inline uint64_t at_most_undisturbed(uint64_t wall_ns)
{
    return min_u64(wall_ns, NS_PER_MS);
}

/* These bring the records up to date. Any thread may read another's clocks. */
void thread_read_clocks(struct sampled_thread *thread);
void process_read_clocks(void);

/* The kernel's figures for the calling thread, all but run_queue_ns. */
struct thread_usage own_usage(void);
void thread_save_usage(struct sampled_thread *thread, struct thread_usage usage);

/* Keeps one event of the calling thread, if there is room. */
void trace_add(struct sampled_thread *thread, struct trace_record record);

void note_add(enum note_level level, const char *sentence);

/* Returns the new label's number, or 0 if there is no room. */
uint32_t label_add(const char *name);
