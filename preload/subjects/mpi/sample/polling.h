/* A thread that asks MPI again and again whether something has happened. ../polls.c keeps this state, and
 * samples that fall between two polls of a wait are counted in the poll. Safe in a signal handler. */
#pragma once

#include "preload/sample/thread.h"

/* The longest that an interrupt or a sample takes a thread away from its code, in a virtual machine. */
#define INTERRUPTION_NS (250 * NS_PER_US)

/* The stack of the last sample that fell inside a poll. */
struct poll_stack {
    const struct mpi_site_record *site;
    uint64_t wait_number;
    struct call_stack stack;
};

/* A turn is one poll and the gap up to the next. It is idle if the program did no work in the gap. */
struct polling {
    struct mpi_site_record *site; /* Of the last poll; NULL unless the thread is waiting for what it asked. */
    uint32_t site_number, label;
    uint32_t question;      /* Tells what the last failed poll asked about. */
    uint32_t doubted_turns; /* So many more must be short before a poll's end goes untimed. */
    uint64_t stamp_ns;      /* When the last poll ended, or began if its end was not timed. */
    uint64_t poll_ns;       /* How long it took; 0 if that is not known. */
    uint64_t short_turn_ns; /* A shorter turn needs no second look; 0 while every turn does. */
    uint64_t look_at_ns;    /* From then on the next one does too. */
    /* A loop that has long done nothing but poll reads the clock only every few turns. */
    uint32_t short_turns; /* In a row. */
    uint32_t unwatched_turns, most_unwatched_turns;
    uint64_t usual_turn_ns;
    /* What the samples at one site say of its gaps, where their length alone would mislead. */
    const struct mpi_site_record *voted_site;
    int32_t work_votes, spin_votes;
    /* Idle time, less a multiple of the time in short gaps with work. While it is positive, a short gap is
     * most likely idle. */
    int64_t credit_ns;
    bool was_sampled, has_napped;
    uint64_t wait_number;
    uint64_t span_began_at_ns;
    struct cpu_reading {
        uint64_t at_ns, cpu_ns, voluntary_switches, involuntary_switches;
    } reading; /* The thread has done nothing but poll since; zeros if there is none. */
    struct poll_stack *last_stack;
};

/* With this many, the votes decide. */
enum { DECIDING_VOTES = 5 };

/* For each sample while the thread polls. `pc` is 0 for one inside an MPI call. */
void polling_take_vote(struct polling *polling, uintptr_t pc);

/* For a sample outside any MPI call. */
bool polling_is_idle(struct sampled_thread *thread);

/* After a walk that began with a poll's label. Between polls the poll's callers may have returned, so the
 * stack is taken from an earlier sample. */
void polling_settle_stack(struct sampled_thread *thread, bool is_in_poll);
