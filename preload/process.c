#include "preload/process.h"

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/ioctl.h>
#include <sys/utsname.h>
#include <termios.h>
#include <unistd.h>

#include "common/folder.h"
#include "preload/energy/energy.h"
#include "preload/environment.h"
#include "preload/fast_clock.h"
#include "preload/histogram.h"
#include "preload/interpose/next.h"
#include "preload/mpi/mpi.h"
#include "preload/openmp/openmp.h"
#include "preload/pause.h"
#include "preload/private/libraries.h"
#include "preload/profile_file.h"
#include "preload/sample/handler.h"
#include "preload/sample/trigger.h"
#include "preload/setup_lock.h"
#include "preload/small_file.h"
#include "preload/source/counting.h"
#include "preload/source/papi.h"
#include "preload/source/source.h"
#include "preload/threads.h"
#include "preload/usage.h"
#include "preload/weak.h"

#define MESSAGE_BYTES (PATH_MAX + KIB)
#define LIFECYCLE_STACK_BYTES (64 * KIB)

static struct {
    bool has_started;
    bool speaks; /* Of a run's many processes, one tells the user what went wrong. */
    bool has_reporter;
    uint32_t pid;
    const void *handler;
    struct settings settings;
    struct process_record template; /* What a forked child's record starts from. */
    struct record_list child_ends;
    char command[4 * KIB];
    size_t command_bytes;
} process;

/* exit and fork may be called on the smallest of stacks. Guarded by the set-up lock. */
static _Alignas(16) char lifecycle_stack[LIFECYCLE_STACK_BYTES];

static void on_lifecycle_stack(void (*function)(void *))
{
    call_on_stack(function, NULL, lifecycle_stack + sizeof lifecycle_stack);
}

static void say(const char *first, const char *second)
{
    struct text line = TEXT(MESSAGE_BYTES);

    TEXT_ADD(&line, "hotbin: ", first, second, "\n");
    if (process.speaks)
        SYSTEM(write, STDERR_FILENO, line.chars, line.length);
}

bool process_is_profiled(void)
{
    return sampler.record && !sampler.is_finished && SYSTEM(getpid, 0) == process.pid;
}

const struct settings *process_settings(void)
{
    return &process.settings;
}

static bool open_profile(struct text *reason)
{
    size_t bytes = sizeof *sampler.record;

    process.pid = SYSTEM(getpid, 0);
    process.child_ends = (struct record_list){0};
    if (!profile_file_create(process.template.host, process.pid, reason))
        return false;
    struct process_record *record = store_add(BLOCK_PROCESS, 0, bytes, bytes, bytes);
    if (!record)
        return false;
    sampler = (struct sampler){record, .start_monotonic_ns = clock_ns(CLOCK_MONOTONIC),
                               .traces_samples = process.settings.trace || process.settings.energy,
                               .traces_calls = process.settings.trace};
    fast_clock_reset();
    *record = process.template;
    record->pid = process.pid;
    record->parent_pid = SYSTEM(getppid, 0);
    record->start_unix_ns = clock_ns(CLOCK_REALTIME);
    record->start_boot_ns = clock_ns(CLOCK_BOOTTIME);
    usage_begin_process();
    store_add_bytes(BLOCK_COMMAND, 0, process.command, process.command_bytes);
    return true;
}

static void restart_in_child(void *unused)
{
    struct text reason = TEXT(MESSAGE_BYTES);
    bool is_paused = sampler.is_paused;

    (void)unused;
    /* The parent's file is still mapped, so this is the last chance to tell it anything. */
    if (!profile_file_can_be_created())
        __atomic_add_fetch(&sampler.record->lost_children, 1, __ATOMIC_RELAXED);
    process.template.rank = sampler.record->rank;
    process.template.job_size = sampler.record->job_size;
    process.speaks = false;
    sampler.record = NULL;
    store_forget();
    modules_reset();
    mpi_forget();
    openmp_forget();
    energy_join_after_fork();
    if (open_profile(&reason)) {
        source_inherit();
        counting_inherit();
    }
    threads_restart_in_child();
    pause_set(is_paused);
}

void process_before_fork(void)
{
    setup_hold_for_fork();
}

void process_after_fork_in_parent(void)
{
    setup_release_after_fork(false);
}

void process_after_fork_in_child(void)
{
    int saved_errno = errno;
    signal_mask mask = signals_block();

    setup_release_after_fork(true);
    if (sampler.record && !sampler.is_finished)
        on_lifecycle_stack(restart_in_child);
    signals_restore(mask);
    errno = saved_errno;
}

static void after_exit_handlers(int status, void *unused)
{
    (void)unused;
    process_finish(ENDING_EXIT, status);
}

static void after_quick_exit_handlers(void)
{
    if (sampler.record)
        process_finish(sampler.record->ending, (int)sampler.record->ending_code);
}

static void find_fast_clock(void)
{
    void *vdso = dlopen("linux-vdso.so.1", RTLD_LAZY | RTLD_NOLOAD);

    fast_clock_gettime = vdso ? dlsym(vdso, VDSO_CLOCK_FUNCTION) : NULL;
}

static void fill_template(const struct job *job, uint64_t run_id)
{
    const struct settings *settings = &process.settings;
    struct utsname system = {0};

    process.template = (struct process_record){
        .run_id = run_id,
        .period = settings->period,
        .rank = job->rank,
        .job_size = job->size,
        .ranks_are_chosen = settings->ranks != NULL,
        .source = SOURCE_NONE,
        .mode = settings->mode,
        .event_is_clock = event_is_clock(settings->event),
        .profil_flags = settings->profil_flags,
        .bucket_bits = settings->bucket_bits,
        .bucket_bytes = settings->bucket_bytes,
        .host_cpus = sysconf(_SC_NPROCESSORS_ONLN),
    };
    SYSTEM(uname, &system);
    memcpy(process.template.host, system.nodename, sizeof system.nodename);
}

static const void *present_handler(void)
{
    struct kernel_action action = {0};

    SYSTEM(rt_sigaction, SAMPLE_SIGNAL, NULL, &action, sizeof action.mask);
    return action.handler;
}

static bool start_sampling(struct text *reason)
{
    struct text trouble = TEXT(KIB);
    signal_mask mask = setup_enter();
    struct thread *first = handler_claim_signal() ? threads_init() : NULL;

    process.handler = present_handler();
    if (process.settings.mode == MODE_STACKS) {
        TEXT_ADD(&trouble, "Call stacks are mostly missing, because libunwind could not be loaded: ");
        if (!unwinder_load(&trouble))
            note_add(NOTE_WARNING, trouble.chars);
        text_cut(&trouble, 0);
    }
    bool has_counts = first && process.settings.count;
    /* Loading takes milliseconds, which should not be sampled. */
    if (has_counts)
        papi_load(&TEXT(KIB));
    if (!first)
        TEXT_ADD(&trouble, "there is no memory or signal for it");
    bool works = first && source_choose(&process.settings, first, &trouble);
    /* After the source, whose event may take one of the counters. */
    bool counts = !has_counts || counting_prepare(process.settings.count, first, reason);
    if (!works)
        TEXT_ADD(reason, counts ? "" : " ", process.settings.event ? process.settings.event : "CPU time",
                 " cannot be sampled: ", trouble.chars, ".");
    process.template.source = sampler.record->source;
    memcpy(process.template.event, sampler.record->event, sizeof process.template.event);
    /* Our own start-up belongs to neither the thread nor its samples. */
    if (first) {
        usage_begin(first, true);
        read_cpu_times(first->tid, &first->cpu_at_start);
    }
    sampler.record->cpu_ns = sampler.record->start_cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
    setup_leave(mask & ~SAMPLE_SIGNAL_BIT);
    return works && counts;
}

/* For `hotbin run` and `hotbin doctor`: the very code that a run would use, with no file. */
static _Noreturn void answer_probe(const char *question)
{
    struct text reason = TEXT(MESSAGE_BYTES);

    sampler.record = &process.template;
    sampler.start_monotonic_ns = clock_ns(CLOCK_MONOTONIC);
    bool works = store_open(-1, "") && start_sampling(&reason);
    if (works && strcmp(question, PROBE_MPI_COST) == 0)
        text_add_number(&reason, mpi_time_wrapper_ns());
    else if (works)
        TEXT_ADD(&reason, PROBE_SUCCESS);
    SYSTEM(write, STDOUT_FILENO, reason.chars, reason.length);
    for (;;)
        SYSTEM(exit_group, 0);
}

static bool is_wanted(const struct job *job, bool is_a_launcher)
{
    if (is_a_launcher)
        return false;
    if (job->rank == NO_RANK)
        return !environment_get(environment_own(), LAUNCHED_VARIABLE);
    return !process.settings.ranks || rank_list_holds(process.settings.ranks, job->rank);
}

static uint64_t find_run_id(const struct job *job)
{
    const char *inherited = environment_get(environment_own(), RUN_ID_VARIABLE);
    uint64_t id = 0;

    process.speaks = !inherited && job->rank <= 0;
    if (inherited)
        scan_number(&inherited, &id);
    else
        id = job->rank == NO_RANK ? new_run_id() : job->id;
    return id;
}

static void start(void)
{
    static const char unprofiled[] = " The program runs unprofiled.";
    struct text reason = TEXT(MESSAGE_BYTES);
    const char *program = (const char *)getauxval(AT_EXECFN);
    struct job job = job_from_environment(environ);
    bool is_a_launcher = program && is_launcher(program);

    environment_capture();
    uint64_t run_id = find_run_id(&job);
    bool is_valid = settings_load(environment_own(), &process.settings, &reason);
    process.has_reporter = environment_get(environment_own(), REPORTER_VARIABLE);
    fill_template(&job, run_id);
    if (is_valid && environment_get(environment_own(), PROBE_VARIABLE))
        answer_probe(environment_get(environment_own(), PROBE_VARIABLE));
    is_valid = is_valid &&
               profile_file_choose_folders(&process.settings, program ? program : "program", &job, &reason);
    environment_publish(run_id, is_valid ? profile_folder() : NULL, is_valid ? profile_scratch() : NULL,
                        is_a_launcher);
    bool is_left_out = is_valid && !is_wanted(&job, is_a_launcher);
    /* A rank that --ranks leaves out uses energy too. */
    bool uses_energy =
        is_valid && process.settings.energy && (!is_left_out || (job.rank != NO_RANK && !is_a_launcher));
    const char *energy_problem = uses_energy ? energy_join(process.template.host) : NULL;
    if (is_left_out && uses_energy)
        on_exit(after_exit_handlers, NULL);
    if (is_left_out)
        return;
    process.command_bytes =
        read_small_file_locked("/proc/self/cmdline", process.command, sizeof process.command);
    if (!is_valid || !open_profile(&reason)) {
        TEXT_ADD(&reason, ".");
        say(reason.chars, unprofiled);
        return;
    }
    if (energy_problem)
        note_add(NOTE_WARNING, energy_problem);
    pthread_atfork(process_before_fork, process_after_fork_in_parent, process_after_fork_in_child);
    /* Registered before libc's and the host's own, so it runs after every destructor. */
    on_exit(after_exit_handlers, NULL);
    at_quick_exit(after_quick_exit_handlers);
    if (process.settings.skip)
        note_add(NOTE_INFO, "--skip left MPI calls or OpenMP constructs untimed, so their views are empty.");
    if (!start_sampling(&reason)) {
        note_add(NOTE_WARNING, reason.chars);
        say(reason.chars, sampler.record->source == SOURCE_NONE
                              ? unprofiled
                              : " The program is sampled without those counts.");
    }
}

void process_start(void)
{
    /* A library that does not need libc can be initialised before it. */
    if (process.has_started || !environ)
        return;
    process.has_started = true;
    int saved_errno = errno;
    uint64_t cpu_before_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
    kernel_page_bytes = getauxval(AT_PAGESZ);
    objects_init(dlsym(RTLD_DEFAULT, "_dl_find_object"), (const void *)getauxval(AT_PHDR));
    next_resolve_all();
    find_fast_clock();
    hide_from_weak_references();
    start();
    if (sampler.record)
        sampler.record->own_start_ns = excess_u64(sampler.record->start_cpu_ns, cpu_before_ns);
    dlerror();
    errno = saved_errno;
}

/* glibc installs its own handler with its first thread. If that began out of our sight, it still has it. */
static void note_lost_signal(void)
{
    if (sampler.record->source != SOURCE_NONE && present_handler() != process.handler)
        note_add(NOTE_WARNING,
                 "Sampling stopped early in a process: it started its first thread, or changed signal 33, "
                 "where hotbin could not see it, as a library loaded with RTLD_DEEPBIND does.");
}

static void write_final_files(void *unused)
{
    struct text message = TEXT(MESSAGE_BYTES);
    struct termios terminal;

    (void)unused;
    threads_read_clocks();
    note_lost_signal();
    own_descriptor_begins();
    bool is_saved = profile_file_finish(&message);
    if (is_saved && !process.has_reporter && sampler.record->source != SOURCE_NONE)
        histogram_write();
    own_descriptor_ends();
    /* By now descriptor 2 may be anything, so only a terminal hears from us. */
    if (process.has_reporter || SYSTEM(ioctl, STDERR_FILENO, TCGETS, &terminal) != 0)
        return;
    if (is_saved && !process.settings.quiet && sampler.record->source != SOURCE_NONE) {
        TEXT_ADD(&message, "the profile and a text histogram are in ", profile_folder(),
                 ". Next: hotbin report ");
        text_add_shell_word(&message, profile_folder());
    }
    if (message.length)
        say(message.chars, "");
}

void process_expect_ending(enum ending ending, int code)
{
    if (!process_is_profiled())
        return;
    if (current_thread)
        thread_read_clocks(current_thread);
    process_read_clocks();
    sampler.record->ending = ending;
    sampler.record->ending_code = code & 0xff;
}

static void finish_profile(enum ending ending, int code)
{
    if (!sampler.record || SYSTEM(getpid, 0) != process.pid)
        return;
    /* A second thread that exits waits here until the file is written. */
    signal_mask mask = setup_enter_soon();
    if (!sampler.is_finished) {
        sampler.record->ending = ending;
        sampler.record->ending_code = code & 0xff;
        sampler.is_finished = true;
        on_lifecycle_stack(write_final_files);
    }
    setup_leave(mask);
}

void process_finish(enum ending ending, int code)
{
    finish_profile(ending, code);
    energy_leave();
}

static void save_before_exec(void *unused)
{
    (void)unused;
    threads_read_clocks();
    sampler.record->ending = ENDING_EXEC;
    own_descriptor_begins();
    profile_file_checkpoint();
    own_descriptor_ends();
}

void process_before_exec(void)
{
    if (!process_is_profiled())
        return;
    signal_mask mask = setup_enter_soon();
    if (current_thread)
        trigger_stop(current_thread);
    on_lifecycle_stack(save_before_exec);
    /* What is still pending arrives here, and finds no source. */
    setup_leave(mask & ~SAMPLE_SIGNAL_BIT);
}

static void resume_after_exec(void *unused)
{
    (void)unused;
    sampler.record->ending = ENDING_UNKNOWN;
    profile_file_resume();
    if (current_thread)
        source_resume(current_thread);
}

void process_after_failed_exec(void)
{
    if (!process_is_profiled())
        return;
    signal_mask mask = setup_enter_soon();
    on_lifecycle_stack(resume_after_exec);
    setup_leave(mask);
}

void process_note_child_end(uint32_t pid, int signal)
{
    if (!process_is_profiled())
        return;
    const struct child_end_record end = {pid, signal, process_age_ns()};
    signal_mask mask = setup_enter_soon();
    record_list_add(&process.child_ends, BLOCK_CHILD_ENDS, 0, &end, sizeof end);
    setup_leave(mask);
}

void process_note_lost_child(void)
{
    if (sampler.record)
        __atomic_add_fetch(&sampler.record->lost_children, 1, __ATOMIC_RELAXED);
}

void process_set_rank(int rank, int size)
{
    sampler.record->rank = rank;
    sampler.record->job_size = size;
}
