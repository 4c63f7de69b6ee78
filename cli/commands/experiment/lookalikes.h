/* Values that would be read without an error, but not as they were meant: lists in another language's or
 * locale's way, and a word processor's punctuation. Each check fails with the cause and a remedy. */
#pragma once

#include "cli/commands/experiment/ini_file.h"

/* For a character of the entry's value that is not between quotes. */
void check_character(const struct ini_entry *entry, const char *at, enum value_shape shape);

/* For the value of a list that has only one. */
void check_lone_value(const struct ini_entry *entry, const char *value);

/* `outline` is the list as typed, with each quoted part shrunk to one ". `comment` is the rest of the line.
 */
void check_list(const struct ini_entry *entry, const char *outline, const char *comment);
