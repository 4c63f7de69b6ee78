/* The values of an experiment's file: quotes, comments, lists and {placeholders}. No shell is involved. */
#pragma once

#include "cli/base/files.h"
#include "cli/commands/experiment/ini_file.h"

/* Fails on an open quote, and on what would be misread. Empty for an empty value. */
string_list split_value(const struct ini_entry *entry, enum value_shape shape);

struct parameter {
    const char *name, *value;
    bool is_used;
};

typedef VECTOR(struct parameter) parameter_list;

/* Replaces each {NAME} once, and marks that parameter as used. Fails on an unknown name. */
char *fill_placeholders(const struct ini_entry *entry, const char *word, parameter_list *parameters);

/* How many of the first bytes are a name, as of a variable. */
size_t name_length(const char *text);
