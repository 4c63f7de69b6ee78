/* Which file each descriptor leads to. The kernel is asked at a descriptor's first use, so it does not matter
 * how it was opened, inherited or duplicated. Safe in a host's signal handler.
 *
 * A descriptor can also be closed and opened again where no wrapper sees it. That takes time, so after a gap
 * between a thread's calls, the kernel is asked whether the descriptor is still the same. */
#pragma once

#include "preload/subjects/io/thread.h"

/* One word, so that any thread reads it whole. */
struct known_descriptor {
    uint64_t file : 16; /* 0 if it is not known. */
    uint64_t identity : 24, number : 24;
};

enum { DESCRIPTOR_SLOTS = 4096 };
extern struct known_descriptor known_descriptors[DESCRIPTOR_SLOTS];

static ALWAYS_INLINE struct known_descriptor descriptor_recall(int number)
{
    struct known_descriptor known;

    __atomic_load(&known_descriptors[(unsigned)number % DESCRIPTOR_SLOTS], &known, __ATOMIC_RELAXED);
    return LIKELY((int)known.number == number) ? known : (struct known_descriptor){0};
}

/* Asks the kernel. If it is a file, and `file` is not 0, it counts as that one. */
struct known_descriptor descriptor_learn(struct sampled_thread *thread, int number, uint32_t file);

static ALWAYS_INLINE struct known_descriptor descriptor_find(struct sampled_thread *thread, int number)
{
    struct known_descriptor known = descriptor_recall(number);

    return LIKELY(known.file) ? known : descriptor_learn(thread, number, 0);
}

uint32_t descriptor_check(struct sampled_thread *thread, struct known_descriptor known, uint64_t now_ns);

/* The file that a call was made on, which began at that time. */
static ALWAYS_INLINE uint32_t descriptor_confirm(struct sampled_thread *thread, struct io_thread *self,
                                                 struct known_descriptor known, uint64_t began_at_ns)
{
    enum { SHORTEST_REOPENING_NS = 400 };

    self->gaps += began_at_ns - self->last_ended_at_ns > SHORTEST_REOPENING_NS;
    return LIKELY(began_at_ns < self->check_due_at_ns ||
                  self->gaps_when_checked[known.number % CHECKED_DESCRIPTORS] == self->gaps)
               ? known.file
               : descriptor_check(thread, known, began_at_ns);
}

void descriptors_forget(unsigned first, unsigned last);
