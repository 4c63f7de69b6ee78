/* Showing text to a person: its width, colour, and bytes that a terminal must not obey. */
#pragma once

#include <stdio.h>

#include "common/basics.h"

struct terminal {
    FILE *stream;
    int width;
    bool has_colour, has_unicode;
};

enum style { STYLE_PLAIN, STYLE_BOLD, STYLE_DIM, STYLE_BAR, STYLE_WARNING };

struct terminal terminal_for(FILE *stream);

/* From now on terminal_for answers as it did for this one, for output that is passed on to it. */
void terminal_imitate(struct terminal terminal);

void set_style(const struct terminal *terminal, enum style style);

/* The length of the well-formed UTF-8 character that starts here, or 0. */
size_t utf8_length(const char *string);

/* Control characters and stray bytes are shown as '?'. */
void print_safely(FILE *stream, const char *string);
/* Changes the string to what that would print. */
void make_safe(char *string);
bool prints_as_it_is(const char *string);
int display_width(const char *string);

/* Prints safely what fits in `width`, with tabs as spaces, and ".." at a cut. */
void print_clipped(FILE *stream, const char *string, int width);

/* Pads to `width`, on the left if that is negative. */
void print_padded(FILE *stream, const char *string, int width);

/* Prints a paragraph behind a label, with later lines indented to match. */
void print_wrapped(const struct terminal *terminal, enum style label_style, const char *label,
                   const char *paragraph);

/* Replaces each outermost pair of brackets in a name by `filler`. An operator's own brackets stay. */
char *collapse_brackets(const char *name, char open, char close, const char *filler);

/* Fits a function's name by dropping its parameters, then its template arguments, then its start. */
char *shorten_name(const char *name, int width);

/* A copy that ends in `mark` if it had to be cut, which is between two characters. */
char *clip_text(const char *text, size_t max_bytes, const char *mark);
