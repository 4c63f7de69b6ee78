/* The first screen: what ran, how it was measured, where the time went, and what to try next. */
#pragma once

#include "cli/base/terminal.h"
#include "cli/views/views.h"

void render_screen(const struct view_request *request, FILE *stream);

/* The model's warnings, and with `all` its other notes too. */
void render_notes(const struct model *model, bool all, FILE *stream);

/* Counts and regions, where the profile has them. */
void render_screen_tables(const struct view_request *request, FILE *stream);

/* The screen's paragraphs on MPI and OpenMP. */
void render_mpi_summary(const struct model *model, const struct terminal *terminal);
void render_openmp_summary(const struct model *model, const struct terminal *terminal);
