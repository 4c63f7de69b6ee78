/* Builds strings in a caller's buffer, without stdio or the heap. Safe in a signal handler. */
#pragma once

#include "common/basics.h"

struct text {
    char *chars; /* Always terminated. */
    size_t length, capacity;
    bool overflowed;
};

/* An empty text whose storage lasts to the end of the enclosing block. */
#define TEXT(bytes) ((struct text){.chars = (char[bytes]){0}, .capacity = (bytes)})
#define TEXT_ADD(text, ...) text_add_all((text), (const char *const[]){__VA_ARGS__, NULL})

struct text text_over(char *buffer, size_t bytes);
void text_cut(struct text *text, size_t length);
void text_add_bytes(struct text *text, const char *bytes, size_t count);
void text_add_all(struct text *text, const char *const *strings);
void text_add_number(struct text *text, uint64_t number);
/* As in 1.050. */
void text_add_thousandths(struct text *text, uint64_t thousandths);
void text_add_hex(struct text *text, uint64_t number);

/* Adds a string as one word of a POSIX shell command. */
void text_add_shell_word(struct text *text, const char *word);

/* Adds a string with all but letters, digits and "._+-" replaced, for use in a file's name. */
void text_add_file_name(struct text *text, const char *name);

/* Reads decimal digits and moves past them. Fails if there are none, or too many. */
bool scan_number(const char **cursor, uint64_t *number);

/* Moves the next item of a comma-separated list into `item`, without spaces around it. False at the end. */
bool take_list_item(const char **list, struct text *item);
bool list_holds(const char *list, const char *name);

/* The length of the well-formed UTF-8 character that starts here, or 0. */
size_t decode_utf8(const char *string, uint32_t *code);

const char *base_name(const char *path);
bool starts_with(const char *string, const char *prefix);
bool ends_with(const char *string, const char *suffix);
