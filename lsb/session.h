/* The measurement between LSB_Init and LSB_Finalize, each thread's part in it, and the lock on both. */
#pragma once

#include <time.h>

#include "lsb/counters.h"

enum { MAX_RECORDS = 100000000, MAX_PARAMETERS = 256 };

struct record {
    uint32_t id;
    uint32_t setting; /* Of the parameters; see parameters.h. */
    uint32_t stack;   /* A cell in session.stacks, or NO_ENTRY. */
    float overhead_ns;
    uint64_t time_ns;
    struct counts counts;
};

struct session_thread {
    uint64_t start_ns; /* Of its epoch; 0 until it has one. */
    struct counts start_counts;
    pid_t id;
    uint32_t session_number; /* The fields below are from that session. */
    uint32_t setting, defaults_version;
    uint64_t has_set[MAX_PARAMETERS / 64];
    bool is_inside;
    int saved_errno, saved_cancel_state;
};

extern struct session {
    bool is_running, is_disabled, is_selected, is_forked, is_writing;
    uint32_t number;
    struct options options;
    int rank, size; /* The size is 0 if it is unknown. */
    pid_t first_thread;
    time_t date;
    uint64_t start_ns, overhead_ns, lost_records;
    ARRAY(struct record) records;
    size_t accumulated_records; /* Those that MPI_Finalize made us hand in early. */
    bool has_accumulated;
    ARRAY(char *) header_lines;
    struct pool stacks; /* Their values count the automatic records. */
} session;

extern __thread struct session_thread this_thread __attribute__((tls_model("initial-exec")));

/* Takes the lock, and keeps errno and cancellation from the program until session_leave. Fails if
 * the thread is inside already, which takes a signal handler. */
bool session_enter(void);
void session_leave(void);

/* The rest needs the lock. */
void session_add_header(const char *label, const char *text);

static inline bool session_is_recording(void)
{
    return session.is_running && session.is_selected && !session.is_disabled;
}

/* Adds the record, with the calling thread's parameters.
 * The stack may be NULL. Needs the session's lock, and the result lasts as long; NULL if it is lost. */
struct record *record_add(struct record record, const char *stack, bool moves_mark);

/* The record's overhead is the time from the end of its epoch until now. */
void record_finish(struct record *record, uint64_t end_ns);
