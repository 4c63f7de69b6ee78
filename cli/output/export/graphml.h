/* What it takes to write a graph as GraphML, and the call graph. */
#pragma once

#include "cli/output/export/formats.h"

struct graph_key {
    const char *owner, *name, *type;
};

struct graph {
    const struct graph_key *keys; /* Beside each node's kind and label. They end with an empty one. */
    void (*print)(const struct model *model, FILE *stream);
};

extern const struct graph graph_of_calls;

/* One file with the graphs, which end with NULL. */
void print_graphs(const struct model *model, const struct graph *const *graphs, FILE *stream);

void print_text_data(const char *key, const char *text, FILE *stream);
