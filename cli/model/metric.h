/* A metric is what the weights of a model measure. One is what was sampled, and subjects offer others. */
#pragma once

#include "common/format.h"

struct file_process;
struct file_thread;

struct unit {
    const char *name;
    const char *whole_name; /* Of the fraction in which other tools want whole numbers. */
    double wholes;          /* How many of those make one. */
};

extern const struct unit unit_seconds, unit_events;

/* What one node of a file's thread weighs. */
struct node_weight {
    double weight;
    bool lacks_callers; /* The node's address is known, but not the stack that led there. */
};

struct metric {
    const char *name;     /* As --metric takes it. */
    const char *quantity; /* As a sentence has it: "CPU time", or an event's name. */
    const struct unit *unit;
    double period; /* The weight of a sample. 0 unless it is the sampled metric, which alone has intervals. */

    /* For a metric that a subject offers. Fills in the thread's nodes, counting from 1, and returns the
     * weight that belongs to none of them; or NAN, if this thread was not measured. */
    double (*weigh)(const struct metric *metric, const struct file_process *file,
                    const struct file_thread *thread, struct node_weight *nodes);
    uint32_t number; /* The subject's own. */
};

/* Its texts may point into the record. */
struct metric sampled_metric(const struct process_record *method);

/* PAPI takes an event's name in any case, and with or without its component. */
bool metric_has_name(const struct metric *metric, const char *name);

static inline bool is_sampled(const struct metric *metric)
{
    return !metric->weigh;
}

static inline bool is_time(const struct metric *metric)
{
    return metric->unit == &unit_seconds;
}
