/* The first screen: what ran, how it was measured, the findings, where the time went, and what to try next.
 */
#pragma once

#include "cli/base/terminal.h"
#include "cli/views/views.h"

void render_screen(const struct view_request *request, FILE *stream);

/* The same, with as many of the request's rows as fit a small terminal. */
void render_short_screen(const struct view_request *request, FILE *stream);

/* The findings view as text. Its warnings go to stderr. */
void render_findings(const struct view_request *request, FILE *stream);

/* On stderr, for output that has no room for them. */
void render_warnings(const struct model *model);

/* The same for output that ranks samples, of which there may be too few. */
void render_ranking_warnings(const struct model *model);

/* The first rows of a view, if it has any, as part of the screen. */
void print_short_view(const struct view_request *request, const char *name, FILE *stream);
