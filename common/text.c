#include "common/text.h"

#include <string.h>

struct text text_over(char *buffer, size_t bytes)
{
    buffer[0] = '\0';
    return (struct text){.chars = buffer, .capacity = bytes};
}

void text_cut(struct text *text, size_t length)
{
    text->length = length;
    text->chars[length] = '\0';
}

void text_add_bytes(struct text *text, const char *bytes, size_t count)
{
    size_t fitting = min_u64(count, text->capacity - 1 - text->length);

    text->overflowed |= fitting < count;
    memcpy(text->chars + text->length, bytes, fitting);
    text_cut(text, text->length + fitting);
}

void text_add_all(struct text *text, const char *const *strings)
{
    for (; *strings; strings++)
        text_add_bytes(text, *strings, strlen(*strings));
}

static void add_digits(struct text *text, uint64_t number, unsigned base)
{
    char digits[20];
    size_t first = sizeof digits;

    do {
        digits[--first] = "0123456789abcdef"[number % base];
        number /= base;
    } while (number);
    text_add_bytes(text, digits + first, sizeof digits - first);
}

void text_add_number(struct text *text, uint64_t number)
{
    add_digits(text, number, 10);
}

void text_add_thousandths(struct text *text, uint64_t thousandths)
{
    const char fraction[] = {'.', (char)('0' + thousandths / 100 % 10), (char)('0' + thousandths / 10 % 10),
                             (char)('0' + thousandths % 10)};

    text_add_number(text, thousandths / 1000);
    text_add_bytes(text, fraction, sizeof fraction);
}

void text_add_hex(struct text *text, uint64_t number)
{
    add_digits(text, number, 16);
}

static bool is_plain(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '.' ||
           c == '_' || c == '+' || c == '-';
}

void text_add_shell_word(struct text *text, const char *word)
{
    const char *c = word;

    while (is_plain(*c) || *c == '/' || *c == ',' || *c == ':' || *c == '=')
        c++;
    if (c > word && !*c) {
        TEXT_ADD(text, word);
        return;
    }
    TEXT_ADD(text, "'");
    for (c = word; *c; c++) {
        if (*c == '\'')
            TEXT_ADD(text, "'\\''");
        else
            text_add_bytes(text, c, 1);
    }
    TEXT_ADD(text, "'");
}

void text_add_file_name(struct text *text, const char *name)
{
    enum { MAX_NAME_BYTES = 64 };

    for (size_t i = 0; name[i] && i < MAX_NAME_BYTES; i++)
        text_add_bytes(text, is_plain(name[i]) ? name + i : "_", 1);
}

bool scan_number(const char **cursor, uint64_t *number)
{
    const char *start = *cursor;

    for (*number = 0; **cursor >= '0' && **cursor <= '9'; ++*cursor)
        if (__builtin_mul_overflow(*number, 10, number) ||
            __builtin_add_overflow(*number, **cursor - '0', number))
            return false;
    return *cursor > start;
}

size_t decode_utf8(const char *string, uint32_t *code)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    unsigned char first = *string;
    size_t length = first < 0x80   ? 1
                    : first < 0xc0 ? 0
                    : first < 0xe0 ? 2
                    : first < 0xf0 ? 3
                    : first < 0xf8 ? 4
                                   : 0;

    *code = length == 1 ? first : first & (0x7f >> length);
    for (size_t i = 1; i < length; i++) {
        if ((string[i] & 0xc0) != 0x80)
            return 0;
        *code = *code << 6 | (string[i] & 0x3f);
    }
    return *code < smallest[length] || *code > 0x10ffff || (*code >= 0xd800 && *code < 0xe000) ? 0 : length;
}

const char *base_name(const char *path)
{
    const char *name = path;

    for (; *path; path++)
        if (*path == '/')
            name = path + 1;
    return name;
}

bool starts_with(const char *string, const char *prefix)
{
    while (*prefix && *prefix == *string)
        prefix++, string++;
    return !*prefix;
}

bool ends_with(const char *string, const char *suffix)
{
    size_t length = strlen(string), suffix_length = strlen(suffix);

    return length >= suffix_length && starts_with(string + length - suffix_length, suffix);
}

bool take_list_item(const char **list, struct text *item)
{
    const char *first = *list, *end = first;

    if (!first)
        return false;
    while (*end && *end != ',')
        end++;
    *list = *end ? end + 1 : NULL;
    while (*first == ' ')
        first++;
    while (end > first && end[-1] == ' ')
        end--;
    text_cut(item, 0);
    text_add_bytes(item, first, end - first);
    return true;
}

bool list_holds(const char *list, const char *name)
{
    for (struct text item = TEXT(256); take_list_item(&list, &item);)
        if (item.length == strlen(name) && starts_with(item.chars, name))
            return true;
    return false;
}
