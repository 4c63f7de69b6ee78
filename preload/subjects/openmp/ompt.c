/* LLVM's runtime reports its constructs through OMPT. The types and numbers here are those of the
 * OpenMP 5 specification, so that building needs no OpenMP header. */
#include <stdlib.h>

#include "preload/core/process.h"
#include "preload/interpose/next.h"
#include "preload/subjects/openmp/records.h"
#include "preload/subjects/openmp/runtime.h"

typedef union {
    uint64_t value;
    void *pointer;
} ompt_data;

enum { SCOPE_BEGIN = 1, SCOPE_END = 2 };
enum {
    WORK_LOOP = 1,
    WORK_SECTIONS = 2,
    WORK_SINGLE_EXECUTOR = 3,
    WORK_TASKLOOP = 7,
    WORK_LOOP_STATIC = 10,
    WORK_LOOP_OTHER = 13
};
enum {
    SYNC_BARRIER = 1,
    SYNC_EXPLICIT_BARRIER = 3,
    SYNC_TASKWAIT = 5,
    SYNC_TASKGROUP = 6,
    SYNC_REDUCTION = 7
};
enum { MUTEX_CRITICAL = 5 };
enum {
    TASK_YIELD = 2,
    TASK_EARLY_FULFILL = 5,
    TASK_LATE_FULFILL = 6,
    TASK_SWITCH = 7,
    TASKWAIT_COMPLETE = 8
};
enum { FLAG_EXPLICIT_TASK = 4, FLAG_TASKWAIT = 0x10, FLAG_LEAGUE = 0x40000000 };

static bool has_ompt;
static uintptr_t runtime_start, runtime_end;

/* NULL where the GOMP wrappers count this already. */
static struct openmp_thread *listener(void)
{
    struct openmp_thread *self = openmp_thread();

    return self && !self->gomp_depth && !(self->member && self->member->runtime) ? self : NULL;
}

static bool is_in_runtime(uintptr_t address)
{
    return address >= runtime_start && address < runtime_end;
}

/* The runtime gives no address for some constructs, and its own after a tail call. */
static uintptr_t code_of(const struct openmp_thread *self, const void *return_address)
{
    return return_address && !is_in_runtime((uintptr_t)return_address) ? (uintptr_t)return_address - 1
                                                                       : self->top->code;
}

/* The callback gets only a return address, which names the wrong function after a tail call. */
static void *before_fork(enum entry entry, const void *frame, uintptr_t body)
{
    const struct gomp_runtime *runtime = runtime_find(entry, body, NULL);
    struct openmp_thread *self = listener();

    if (self) {
        self->fork_caller = cursor_from_frame(frame);
        self->fork_body = body;
        if (UNLIKELY(!has_ompt))
            openmp_process()->lacks_ompt = true;
    }
    return runtime ? runtime->entries[entry] : (void *)abort;
}

__attribute__((used)) void *before_fork_call(const void *frame, uintptr_t body)
{
    return before_fork(ENTRY_FORK_CALL, frame, body);
}

__attribute__((used)) void *before_fork_teams(const void *frame, uintptr_t body)
{
    return before_fork(ENTRY_FORK_TEAMS, frame, body);
}

DEFINE_VARIADIC_WRAPPER(__kmpc_fork_call, before_fork_call);
DEFINE_VARIADIC_WRAPPER(__kmpc_fork_teams, before_fork_teams);

static void on_parallel_begin(ompt_data *task, const void *frame, ompt_data *parallel, unsigned requested,
                              int flags, const void *return_address)
{
    struct openmp_thread *self = listener();

    (void)task, (void)frame;
    parallel->pointer = NULL;
    /* Each team of a league starts inside a parallel construct that the program never wrote. */
    if (!self || (!self->fork_body && self->member && self->member->record->code.kind == OPENMP_TEAMS &&
                  (!return_address || is_in_runtime((uintptr_t)return_address))))
        return;
    /* A construct that is serialised has no fork call, and no workers that would need its stack. */
    struct construct *opened = parallel->pointer = team_open(
        self, flags & FLAG_LEAGUE ? OPENMP_TEAMS : OPENMP_PARALLEL,
        self->fork_body ? self->fork_body : code_of(self, return_address), requested, self->fork_caller);
    if (opened)
        opened->team.return_address = return_address;
    self->fork_body = 0;
}

static void on_parallel_end(ompt_data *parallel)
{
    struct openmp_thread *self = listener();

    /* libomp may pass another construct's data for a serialised one, so the stack is trusted instead. */
    if (self && parallel->pointer && self->member && opens_team(self->member->below->kind))
        team_close(self, self->member->below);
}

static void on_implicit_task(int endpoint, ompt_data *parallel, ompt_data *task, unsigned size,
                             unsigned number)
{
    struct openmp_thread *self = openmp_thread();

    if (!self || self->gomp_depth)
        return;
    if (endpoint == SCOPE_BEGIN)
        task->value = 0;
    if (endpoint == SCOPE_BEGIN && parallel && parallel->pointer)
        member_begin(self, &((struct construct *)parallel->pointer)->team, number, size);
}

static void mark_scope(enum openmp_kind kind, int endpoint, const void *return_address)
{
    struct openmp_thread *self = listener();

    if (self && endpoint == SCOPE_BEGIN)
        construct_begin(self, kind, code_of(self, return_address), STATE_WORK);
    else if (self)
        construct_end(self, construct_find(self, kind));
}

/* For a taskloop, libomp gives an address of its own. */
static __attribute__((noinline)) const void *caller_of_runtime(void)
{
    struct cursor cursor = cursor_from_frame(CALLER_FRAME());

    if (current_thread)
        walk_out_of(ROLE_OPENMP, &cursor, current_thread->stack);
    return (const void *)cursor.pc;
}

static void on_work(int type, int endpoint, ompt_data *parallel, ompt_data *task, uint64_t count,
                    const void *return_address)
{
    bool is_loop = type == WORK_LOOP || (type >= WORK_LOOP_STATIC && type <= WORK_LOOP_OTHER);
    enum openmp_kind kind = is_loop                        ? OPENMP_LOOP
                            : type == WORK_SECTIONS        ? OPENMP_SECTIONS
                            : type == WORK_SINGLE_EXECUTOR ? OPENMP_SINGLE
                            : type == WORK_TASKLOOP        ? OPENMP_TASKLOOP
                                                           : OPENMP_NONE;

    (void)parallel, (void)task, (void)count;
    if (kind == OPENMP_TASKLOOP && endpoint == SCOPE_BEGIN)
        return_address = caller_of_runtime();
    if (kind)
        mark_scope(kind, endpoint, return_address);
}

static void on_masked(int endpoint, ompt_data *parallel, ompt_data *task, const void *return_address)
{
    (void)parallel, (void)task;
    mark_scope(OPENMP_MASTER, endpoint, return_address);
}

static void on_wait(int type, int endpoint, ompt_data *parallel, ompt_data *task, const void *return_address)
{
    struct openmp_thread *self = listener();
    bool is_for_tasks = type == SYNC_TASKWAIT || type == SYNC_TASKGROUP,
         is_explicit = type == SYNC_BARRIER || type == SYNC_EXPLICIT_BARRIER;
    enum openmp_kind kind = is_for_tasks  ? OPENMP_TASKWAIT
                            : is_explicit ? OPENMP_BARRIER
                                          : OPENMP_IMPLICIT_BARRIER;

    (void)task;
    if (!self || type == SYNC_REDUCTION)
        return;
    /* A worker hears of the closing barrier's end only when its next construct starts, and without the
     * construct. So that barrier is known by its address: none, or the construct's own. */
    bool closes_team = kind == OPENMP_IMPLICIT_BARRIER && self->member &&
                       (!return_address || return_address == self->member->below->team.return_address);
    if (endpoint == SCOPE_BEGIN && closes_team)
        member_finish(self, self->member);
    else if (endpoint == SCOPE_BEGIN)
        construct_begin(self, kind, code_of(self, return_address),
                        is_for_tasks  ? STATE_TASKWAIT
                        : is_explicit ? STATE_EXPLICIT_BARRIER
                                      : STATE_IMPLICIT_BARRIER);
    else if (parallel || kind != OPENMP_IMPLICIT_BARRIER)
        construct_end(self, construct_find(self, kind));
}

static void on_mutex_acquire(int type, unsigned hint, unsigned implementation, uint64_t lock,
                             const void *return_address)
{
    struct openmp_thread *self = listener();

    (void)hint, (void)implementation, (void)lock;
    /* The lock functions are wrapped, so one that is seen here is a test, which does not block. */
    if (self && type == MUTEX_CRITICAL)
        construct_begin(self, OPENMP_CRITICAL, code_of(self, return_address), STATE_LOCK);
    else if (self && type > MUTEX_CRITICAL)
        state_change(self, STATE_LOCK);
}

static void on_mutex_acquired(int type)
{
    struct openmp_thread *self = listener();

    if (self && type >= MUTEX_CRITICAL)
        state_change(self, STATE_WORK);
}

static void on_mutex_released(int type)
{
    if (type == MUTEX_CRITICAL)
        mark_scope(OPENMP_CRITICAL, SCOPE_END, NULL);
}

static void on_task_create(ompt_data *parent, const void *frame, ompt_data *task, int flags,
                           int has_dependences, const void *return_address)
{
    struct openmp_thread *self = listener();

    (void)parent, (void)frame, (void)has_dependences;
    task->value = self && (flags & FLAG_EXPLICIT_TASK) ? code_of(self, return_address) : 0;
    if (task->value)
        task_count_created(self, task->value, 1);
    /* A wait for dependences comes as a task that never runs. */
    else if (self && (flags & FLAG_TASKWAIT))
        construct_begin(self, OPENMP_TASKWAIT, code_of(self, return_address), STATE_TASKWAIT);
}

static void on_task_schedule(ompt_data *prior, int status, ompt_data *next)
{
    struct openmp_thread *self = listener();

    if (!self || status == TASK_EARLY_FULFILL || status == TASK_LATE_FULFILL)
        return;
    if (status == TASKWAIT_COMPLETE) {
        construct_end(self, construct_find(self, OPENMP_TASKWAIT));
        return;
    }
    struct construct *running = construct_find(self, OPENMP_TASK);
    bool is_prior = running && running->task == prior;
    if (status != TASK_SWITCH && status != TASK_YIELD) {
        construct_end(self, is_prior ? running : NULL);
    } else if (is_prior && running->interrupted_task == next) {
        task_suspend(self, running);
    } else if (next && next->value &&
               (running = construct_begin(self, OPENMP_TASK, next->value, STATE_WORK))) {
        running->task = next;
        running->interrupted_task = prior;
    }
}

static int initialise(void *(*look_up)(const char *name))
{
    const struct {
        int event;
        void *function;
    } callbacks[] = {{3, on_parallel_begin},  {4, on_parallel_end},   {5, on_task_create},
                     {6, on_task_schedule},   {7, on_implicit_task},  {16, on_wait},
                     {17, on_mutex_released}, {20, on_work},          {21, on_masked},
                     {26, on_mutex_acquire},  {27, on_mutex_acquired}};
    int (*set_callback)(int, void *) = look_up("ompt_set_callback");
    struct object runtime;

    if (!set_callback || !object_find((uintptr_t)set_callback, &runtime))
        return false;
    runtime_start = runtime.start;
    runtime_end = runtime.end;
    for (size_t i = 0; i < COUNT_OF(callbacks); i++)
        set_callback(callbacks[i].event, callbacks[i].function);
    has_ompt = true;
    openmp_process()->lacks_ompt = false;
    return true;
}

static void finalise(void)
{
}

typedef void *start_function(unsigned version, const char *runtime_name);
EXPORT start_function ompt_start_tool;

/* OMPT admits one tool, and a user's own comes first. ThreadSanitizer needs the runtime's default one. */
void *ompt_start_tool(unsigned version, const char *runtime_name)
{
    static struct {
        void *initialise, *finalise;
        ompt_data data;
    } tool = {initialise, finalise};
    start_function *next = dlsym(RTLD_NEXT, "ompt_start_tool");
    void *other = next ? next(version, runtime_name) : NULL;
    const char *libraries = getenv("OMP_TOOL_LIBRARIES");
    bool steps_aside = other || (libraries && *libraries) || dlsym(RTLD_DEFAULT, "__tsan_init") ||
                       !process_is_profiled() || (process_settings()->skip & SKIP_OPENMP);

    dlerror();
    return steps_aside ? other : &tool;
}
