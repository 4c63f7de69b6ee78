#include "lsb/session.h"

#include <errno.h>
#include <liblsb.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/job.h"
#include "lsb/autoprofile.h"
#include "lsb/file.h"
#include "lsb/mpi.h"
#include "lsb/parameters.h"
#include "lsb/stacks.h"
#include "lsb/words.h"

struct session session = {.number = 1};
__thread struct session_thread this_thread;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_key_t thread_key;
static bool has_thread_key;

static void join_session(void)
{
    struct session_thread *thread = &this_thread;

    thread->id = gettid();
    thread->session_number = session.number;
    thread->start_counts = (struct counts){{UNKNOWN_COUNT, UNKNOWN_COUNT}};
    parameters_reset_thread();
    if (has_thread_key)
        pthread_setspecific(thread_key, thread);
}

bool session_enter(void)
{
    struct session_thread *thread = &this_thread;

    if (thread->is_inside)
        return false;
    thread->is_inside = true;
    thread->saved_errno = errno;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &thread->saved_cancel_state);
    pthread_mutex_lock(&lock);
    if (UNLIKELY(thread->session_number != session.number))
        join_session();
    return true;
}

void session_leave(void)
{
    struct session_thread *thread = &this_thread;

    pthread_mutex_unlock(&lock);
    pthread_setcancelstate(thread->saved_cancel_state, NULL);
    errno = thread->saved_errno;
    thread->is_inside = false;
}

void session_add_header(const char *label, const char *text)
{
    char *printable = string_as_comment(text), *line = NULL;

    if (!printable || !RESERVE(session.header_lines, 1) || asprintf(&line, "%s: %s", label, printable) < 0)
        WARN_ONCE("memory has run out, so the header lacks a line.");
    else
        session.header_lines.items[session.header_lines.count++] = line;
    free(printable);
}

/* MPI knows best, but only while it runs. Before and after, the launcher's variables do. */
static bool find_rank(void)
{
    struct job job = job_from_environment(environ);

    if (mpi_is_running()) {
        mpi.Comm_rank(mpi.world, &session.rank);
        mpi.Comm_size(mpi.world, &session.size);
    } else if (!session.is_running) {
        session.rank = job.rank == NO_RANK ? 0 : job.rank;
        session.size = job.rank == NO_RANK ? 1 : (int)job.size;
        return job.rank != NO_RANK || !mpi_is_loaded();
    }
    return true;
}

static void write_records(bool is_final, bool may_use_mpi)
{
    uint64_t start_ns = now_ns(CLOCK_MONOTONIC);

    session.is_writing = true;
    if (may_use_mpi)
        find_rank();
    session.is_selected = options_select_rank(&session.options, session.rank);
    bool has_news = session.records.count > session.accumulated_records;
    bool is_due = has_news || !(session.is_forked || session.has_accumulated);
    if (is_due && session.options.format != FORMAT_ACCUMULATED && session.is_selected)
        file_write(table_of_records(), is_final);
    else if (is_due && session.options.format == FORMAT_ACCUMULATED && is_final)
        accumulate(may_use_mpi && !session.has_accumulated && mpi_is_running());
    session.overhead_ns += now_ns(CLOCK_MONOTONIC) - start_ns;
    session.is_writing = false;
}

static void end_session(void)
{
    if (!session.is_running)
        return;
    write_records(true, true);
    counters_end();
    parameters_end();
    for (size_t i = 0; i < session.header_lines.count; i++)
        free(session.header_lines.items[i]);
    free(session.header_lines.items);
    free(session.records.items);
    free(session.options.recording_ranks.items);
    pool_free(&session.stacks);
    session = (struct session){.number = session.number + 1};
    join_session();
}

/* The last moment at which the ranks can still talk. */
static void accumulate_early(void)
{
    if (this_thread.is_inside || !session.is_running || session.options.format != FORMAT_ACCUMULATED)
        return;
    autoprofile_stop();
    session_enter();
    write_records(true, true);
    session.has_accumulated = true;
    session.accumulated_records = session.records.count;
    session_leave();
}

static void begin_session(const char *name)
{
    bool knows_rank = find_rank();

    options_read(&session.options, name, session.rank == 0);
    session.is_selected = !knows_rank || options_select_rank(&session.options, session.rank);
    if (session.rank == 0 && knows_rank && session.size && !session.is_selected) {
        int rank = 1;
        while (rank < session.size && !options_select_rank(&session.options, rank))
            rank++;
        if (rank == session.size)
            warn_user("nothing is recorded: LSB_ENABLE_PROCMASK names no rank from 0 to %d.",
                      session.size - 1);
    }
    if (session.is_selected)
        counters_choose(session.options.events, session.rank == 0 || session.options.recording_ranks.count);
    if (session.options.format == FORMAT_ACCUMULATED && mpi_is_running())
        mpi_call_at_finalize(accumulate_early);
    session.first_thread = this_thread.id;
    session.date = time(NULL);
    session.start_ns = now_ns(CLOCK_MONOTONIC);
    session.is_running = true;
}

void LSB_Init(const char *name, int autoprof_ms)
{
    if (this_thread.is_inside)
        return;
    autoprofile_stop();
    session_enter();
    end_session();
    begin_session(name);
    bool is_selected = session.is_selected, wants_stacks = session.options.wants_stacks;
    session_leave();
    if (is_selected && (wants_stacks || autoprof_ms > 0))
        stacks_prepare();
    if (autoprof_ms < 0)
        warn_user("LSB_Init was given an interval of %d ms, so there are no automatic records.", autoprof_ms);
    else if (autoprof_ms && is_selected)
        autoprofile_start(autoprof_ms * NS_PER_MS);
    LSB_Res();
}

void LSB_Flush(void)
{
    if (!session_enter())
        return;
    if (session.is_running)
        write_records(false, true);
    session_leave();
}

void LSB_Finalize(void)
{
    if (this_thread.is_inside)
        return;
    autoprofile_stop();
    session_enter();
    end_session();
    session_leave();
}

static void register_line(const char *label, const char *format, va_list arguments)
{
    char *text;

    if (!session_enter())
        return;
    if (format && vasprintf(&text, format, arguments) >= 0) {
        for (size_t length = strlen(text); length && text[length - 1] == '\n';)
            text[--length] = '\0';
        session_add_header(label, text);
        free(text);
    }
    session_leave();
}

void LSB_Reg_param(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    register_line("Param", format, arguments);
    va_end(arguments);
}

void LSB_Reg_id(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    register_line("Id", format, arguments);
    va_end(arguments);
}

static void end_thread(void *thread)
{
    (void)thread;
    autoprofile_stop_if_watched();
    if (!session_enter())
        return;
    counters_end_thread();
    this_thread.session_number = 0;
    session_leave();
}

static __thread bool has_locked_for_fork;

static void before_fork(void)
{
    if (!this_thread.is_inside && (has_locked_for_fork = stacks_lock()))
        session_enter();
}

static void after_fork(void)
{
    if (!has_locked_for_fork)
        return;
    has_locked_for_fork = false;
    session_leave();
    stacks_unlock();
}

/* The child goes on measuring, but the records so far, the file and MPI stay its parent's. */
static void after_fork_in_child(void)
{
    bool was_first = session.first_thread == this_thread.id;

    this_thread.id = gettid();
    this_thread.start_counts = (struct counts){{UNKNOWN_COUNT, UNKNOWN_COUNT}};
    if (was_first)
        session.first_thread = this_thread.id;
    session.is_forked = session.is_running;
    session.records.count = session.accumulated_records = session.lost_records = session.overhead_ns = 0;
    session.start_ns = now_ns(CLOCK_MONOTONIC);
    for (size_t i = 0; i < session.stacks.entries.count; i++)
        pool_at(&session.stacks, i)->value = 0;
    autoprofile_disown();
    counters_disown();
    file_forget();
    mpi_disown();
    after_fork();
}

__attribute__((constructor)) static void on_load(void)
{
    has_thread_key = pthread_key_create(&thread_key, end_thread) == 0;
    pthread_atfork(before_fork, after_fork, after_fork_in_child);
}

/* For a program that never calls LSB_Finalize. Other ranks may be anywhere, so MPI is left alone. */
__attribute__((destructor)) static void on_exit_of_program(void)
{
    /* A handler that calls exit has most likely interrupted a record, which leaves the others whole. */
    bool has_entered = session_enter();

    if (session.is_running && !session.is_writing)
        write_records(true, false);
    session.is_running = false;
    if (has_entered)
        session_leave();
}
