/* The writers of other tools' formats. Their rows in export.c say what each needs loaded. */
#pragma once

#include <stdio.h>

#include "cli/model/model.h"

void render_folded(const struct model *model, FILE *stream);
void render_pprof(const struct model *model, FILE *stream);
void render_callgrind(const struct model *model, FILE *stream);
void render_chrome_trace(const struct model *model, FILE *stream);

/* The OpenMP graph if there is a trace, and then the call graph. */
void render_graphml(const struct model *model, FILE *stream);
void render_call_graphml(const struct model *model, FILE *stream);
void render_openmp_graphml(const struct model *model, FILE *stream);

/* Fills an empty file. Returns 0 or an errno value. */
int write_sqlite(const struct model *model, const char *path);

/* A file of time, joules and watts for each energy domain, and a script that plots them. Makes the folder.
 * Fails if it cannot, or if the profile has no energy. */
void write_gnuplot(const struct model *model, const char *folder);
