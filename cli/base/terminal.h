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
void set_style(const struct terminal *terminal, enum style style);

/* The length of the well-formed UTF-8 character that starts here, or 0. */
size_t utf8_length(const char *string);

/* Control characters and stray bytes are shown as '?'. */
void print_safely(FILE *stream, const char *string);
int display_width(const char *string);

/* Pads to `width`, on the left if that is negative. */
void print_padded(FILE *stream, const char *string, int width);

/* Prints a paragraph behind a label, with later lines indented to match. */
void print_wrapped(const struct terminal *terminal, enum style label_style, const char *label,
                   const char *paragraph);

/* Fits a function's name by dropping its parameters, then its template arguments, then its start. */
char *shorten_name(const char *name, int width);
