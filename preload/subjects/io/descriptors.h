/* Which file each descriptor leads to. The kernel is asked at a descriptor's first use, so it does not matter
 * how it was opened, inherited or duplicated. Safe in a host's signal handler.
 *
 * A descriptor can also be closed and opened again where no wrapper sees it. That takes time, so after a gap
 * between a thread's calls, the kernel is asked whether the descriptor is still the same. */
#pragma once

#include "preload/subjects/io/thread.h"

/* One word, so that any thread reads it whole. */
struct __attribute__((aligned(8))) known_descriptor {
    uint16_t file;  /* 0 if it is not known. */
    uint16_t round; /* Of the descriptors that share its slot. */
    uint32_t identity;
};

enum { DESCRIPTOR_SLOTS = 4096 };
extern struct known_descriptor known_descriptors[DESCRIPTOR_SLOTS];

static ALWAYS_INLINE struct known_descriptor descriptor_recall(int number)
{
    struct known_descriptor known;

    __atomic_load(&known_descriptors[(unsigned)number % DESCRIPTOR_SLOTS], &known, __ATOMIC_RELAXED);
    return LIKELY(known.round == (unsigned)number / DESCRIPTOR_SLOTS) ? known : (struct known_descriptor){0};
}

/* What is known of how a descriptor was opened; all may be 0. */
struct opening {
    uint32_t file; /* If it leads to any file, it counts as this one. */
    uint32_t folder;
    const char *path;
};

/* Asks the kernel. */
struct known_descriptor descriptor_learn(struct sampled_thread *thread, int number, struct opening opening);

static ALWAYS_INLINE struct known_descriptor descriptor_find(struct sampled_thread *thread, int number)
{
    struct known_descriptor known = descriptor_recall(number);

    return LIKELY(known.file) ? known : descriptor_learn(thread, number, (struct opening){0});
}

uint32_t descriptor_check(struct sampled_thread *thread, int number, struct known_descriptor known,
                          uint64_t now_ns);

/* The file that a call was made on, which began at that time. */
static ALWAYS_INLINE uint32_t descriptor_confirm(struct sampled_thread *thread, struct io_thread *self,
                                                 int number, struct known_descriptor known,
                                                 uint64_t began_at_ns)
{
    enum { SHORTEST_REOPENING_NS = 400 };

    self->gaps += began_at_ns - self->last_ended_at_ns > SHORTEST_REOPENING_NS;
    return LIKELY(began_at_ns < self->check_due_at_ns ||
                  self->gaps_when_checked[(unsigned)number % CHECKED_DESCRIPTORS] == self->gaps)
               ? known.file
               : descriptor_check(thread, number, known, began_at_ns);
}

/* The child of a vfork shares this memory, but closes only its own descriptors. */
static inline bool is_in_unknown_child(void)
{
    return current_thread && SYSTEM(gettid, 0) != current_thread->tid;
}

void descriptor_forget(int number);

/* This one does nothing in such a child. */
void descriptors_forget(unsigned first, unsigned last);

/* In a new child that has its own profile. */
void descriptors_forget_all(void);
