/* What happened when: the samples of a run with --trace or --energy, and with --trace also its MPI calls
 * and regions. Read only if load_options.reads_trace is set. */
#pragma once

#include "cli/base/memory.h"
#include "common/format.h"

struct model;
struct file_process;

struct trace_event {
    enum trace_kind kind;
    uint32_t thread;  /* In model->threads. */
    uint32_t node;    /* A sample's, in model->nodes; else 0. */
    const char *name; /* The call, the region, or the sample's innermost function. */
    uint64_t end_unix_ns;
    uint64_t duration_ns; /* For a sample of a clock, the time that it stands for; of an event, 0. */
};

struct trace_model {
    VECTOR(struct trace_event) events; /* Thread by thread, and each thread's by rising end. */
};

/* Where one node of a file's thread went in the model. */
struct merged_node {
    uint32_t node, place; /* The place is NOT_FOUND for a region, and for what --region leaves out. */
};

void trace_model_add(struct file_process *file);
void trace_model_finish(struct model *model);
