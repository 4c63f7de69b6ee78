#include "cli/commands/experiment/words.h"

#include <string.h>

#include "cli/base/fail.h"
#include "cli/commands/experiment/lookalikes.h"
#include "common/text.h"

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"

static const struct {
    const char *separators, *comments, *refused;
} shapes[] = {
    [SHAPE_TEXT] = {"", "#;", "$"},
    [SHAPE_LIST] = {" \t,", "#;", "$"},
    /* Here a semicolon is as likely to be a shell's as a comment's. */
    [SHAPE_COMMAND] = {" \t", "#", "$;|&<>`*"},
};

static bool is_among(char character, const char *set)
{
    return character && strchr(set, character);
}

/* Returns what follows the closing quote. */
static const char *read_quoted(const struct ini_entry *entry, const char *cursor, struct text *word)
{
    char quote = *cursor++;

    for (; *cursor != quote; cursor++) {
        if (!*cursor)
            fail_at(entry, "the quote %c is not closed.", quote);
        if (quote == '"' && *cursor == '\\' && is_among(cursor[1], "\"\\$"))
            cursor++;
        text_add_bytes(word, cursor, 1);
    }
    return cursor + 1;
}

static bool is_at_end(const struct ini_entry *entry, const char *cursor, enum value_shape shape)
{
    const char *next = cursor + strspn(cursor, " \t");

    return !*next || (is_among(*next, shapes[shape].comments) && (next > cursor || next == entry->value));
}

static const char *read_word(const struct ini_entry *entry, const char *cursor, enum value_shape shape,
                             struct text *word, struct text *outline)
{
    for (const char *start = cursor;
         !is_at_end(entry, cursor, shape) && !is_among(*cursor, shapes[shape].separators);) {
        check_character(entry, cursor, shape);
        if (is_among(*cursor, "'\"")) {
            TEXT_ADD(outline, "\"");
            cursor = read_quoted(entry, cursor, word);
            continue;
        }
        if (is_among(*cursor, shapes[shape].refused) || (cursor == start && *cursor == '~'))
            fail_at(entry,
                    "no shell reads this line, so %c would be plain text. Put it in quotes if you mean that; "
                    "for a shell, write command = sh -c '...'.%s",
                    *cursor, *cursor == ';' ? " A comment here starts with #." : "");
        if (*cursor == '\\' && cursor[1] && shape == SHAPE_COMMAND)
            cursor++;
        text_add_bytes(outline, cursor, 1);
        text_add_bytes(word, cursor++, 1);
    }
    return cursor;
}

string_list split_value(const struct ini_entry *entry, enum value_shape shape)
{
    size_t room = strlen(entry->value) + 1;
    SCOPED char *buffer = allocate(room, 1), *outline_buffer = allocate(room, 1);
    struct text outline = text_over(outline_buffer, room);
    const char *cursor = entry->value;
    string_list words = {0};

    while (!is_at_end(entry, cursor, shape)) {
        if (is_among(*cursor, shapes[shape].separators)) {
            text_add_bytes(&outline, cursor++, 1);
            continue;
        }
        struct text word = text_over(buffer, room);
        cursor = read_word(entry, cursor, shape, &word, &outline);
        PUSH(words, copy_bytes_as_string(word.chars, word.length));
    }
    if (shape == SHAPE_LIST)
        check_list(entry, outline.chars, cursor + strspn(cursor, " \t"));
    if (shape == SHAPE_LIST && words.count == 1)
        check_lone_value(entry, words.items[0]);
    return words;
}

size_t name_length(const char *text)
{
    return is_among(*text, LETTERS) ? strspn(text, LETTERS "0123456789") : 0;
}

/* Of "{NAME}" at the start of the text, or 0. */
static size_t placeholder_length(const char *text)
{
    size_t length = *text == '{' ? name_length(text + 1) : 0;

    return length && text[length + 1] == '}' ? length + 2 : 0;
}

static const char *use_parameter(const struct ini_entry *entry, const char *name, parameter_list *parameters)
{
    struct suggestion suggestion = {.typed = name};

    FOR_EACH (parameter, *parameters) {
        if (strcasecmp(parameter->name, name) == 0) {
            parameter->is_used = true;
            return parameter->value;
        }
    }
    FOR_EACH (parameter, *parameters)
        suggestion_consider(&suggestion, parameter->name);
    bool is_built_in = strcasecmp(name, "threads") == 0 || strcasecmp(name, "ranks") == 0;
    fail_at(entry,
            "{%s} has no values.%s Give them with '%s%s = ...', or write {{%s}} for the braces themselves.",
            name, suggestion_sentence(&suggestion, ""), is_built_in ? "" : "sweep.", name, name);
}

char *fill_placeholders(const struct ini_entry *entry, const char *word, parameter_list *parameters)
{
    char *filled = copy_string("");

    while (*word) {
        size_t length = placeholder_length(word), inner = placeholder_length(word + 1);
        if (length) {
            SCOPED char *name = copy_bytes_as_string(word + 1, length - 2);
            append_string(&filled, "%s", use_parameter(entry, name, parameters));
        } else if (inner && *word == '{' && word[inner + 1] == '}') {
            append_string(&filled, "%.*s", (int)inner, word + 1);
            length = inner + 2;
        } else {
            /* ${NAME} is a shell's. */
            length = inner && *word == '$' ? inner + 1 : 1 + strcspn(word + 1, "{$");
            append_string(&filled, "%.*s", (int)length, word);
        }
        word += length;
    }
    return filled;
}
