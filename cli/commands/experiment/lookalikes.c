#include "cli/commands/experiment/lookalikes.h"

#include <ctype.h>
#include <fnmatch.h>
#include <math.h>
#include <string.h>

#include "cli/base/terminal.h"
#include "common/text.h"

#define DIGITS "0123456789"
#define SPACES " \t"
#define OR_QUOTE " If it belongs to a value, put that in quotes."

/* Elsewhere, these are ordinary in a file's name or in a sentence. */
enum setting { ANYWHERE = 1, IN_A_LIST = 2, AT_A_START = 4, BETWEEN_WORDS = 8, AS_A_SIGN = 16 };

static const struct {
    const char *characters, *name, *remedy;
    unsigned settings;
} lookalikes[] = {
    {"“”„‟‘‚＂", "a typographic quote", "Write ' or \".", ANYWHERE},
    {"’«»‹›´′″＇「", "a typographic quote", "Write ' or \".", AT_A_START},
    {"‐‑‒–—―−－", "a typographic dash", "Write - or --.", AS_A_SIGN},
    {"，、；،؛､", "not a plain comma", "Separate values with ','.", IN_A_LIST},
    {"０１２３４５６７８９．", "a full-width character", "Write numbers in ASCII.", IN_A_LIST},
    {"（［｛【", "a bracket", "List the values without brackets.", AT_A_START},
    {"…～", "not a range", "List each value.", IN_A_LIST},
    {"\u00a0\u2002\u2003\u2007\u2009\u200a\u202f\u3000", "not a plain space", "Type the space again.",
     BETWEEN_WORDS},
    {"\u200b\u200e\u200f\u2060\ufeff\u00ad", "an invisible character", "Type the line again.", ANYWHERE},
};

static bool is_digit(char character)
{
    return isdigit((unsigned char)character);
}

static unsigned find_settings(const char *value, const char *at, size_t bytes, enum value_shape shape)
{
    char before = *(at > value ? at - 1 : " ");
    bool is_first = strchr(shape == SHAPE_LIST ? SPACES "=," : SPACES "=", before);
    bool is_list = shape == SHAPE_LIST, has_words = shape != SHAPE_TEXT;
    bool is_sign = before == '-' || (is_first && (has_words || !strchr(SPACES, at[bytes]))) ||
                   (is_digit(at[bytes]) && (is_list || tolower((unsigned char)before) == 'e'));

    return ANYWHERE | (is_list ? IN_A_LIST : 0) | (is_first ? AT_A_START : 0) |
           (has_words ? BETWEEN_WORDS : 0) | (is_sign ? AS_A_SIGN : 0);
}

void check_character(const struct ini_entry *entry, const char *at, enum value_shape shape)
{
    size_t bytes = utf8_length(at);

    if (shape == SHAPE_LIST && *at == '\'' && at > entry->value && is_digit(at[-1]) && is_digit(at[1]))
        fail_at(entry,
                "the ' in a number would start a quote. Write numbers without separators, as in 1000.");
    for (size_t i = 0; bytes > 1 && i < COUNT_OF(lookalikes); i++)
        if (memmem(lookalikes[i].characters, strlen(lookalikes[i].characters), at, bytes) &&
            (lookalikes[i].settings & find_settings(entry->value, at, bytes, shape)))
            fail_at(entry, "the '%.*s' before '%s' is %s, and would be plain text. %s" OR_QUOTE, (int)bytes,
                    at, at + bytes, lookalikes[i].name, lookalikes[i].remedy);
}

/* What stands between a value and the one before it. */
enum joint { JOINT_NONE, JOINT_SPACE, JOINT_BARE_COMMA, JOINT_SPACED_COMMA, JOINT_COUNT };

struct item {
    char *text;
    enum joint joint;
};

struct list {
    const struct ini_entry *entry;
    struct item *items;
    size_t count, capacity;
    size_t joints[JOINT_COUNT];
};

static struct list split_list(const struct ini_entry *entry, const char *text)
{
    struct list list = {entry};

    for (size_t gap; text[gap = strspn(text, SPACES ",")];) {
        size_t length = strcspn(text + gap, SPACES ",");
        enum joint joint = !list.count               ? JOINT_NONE
                           : !memchr(text, ',', gap) ? JOINT_SPACE
                           : gap == 1                ? JOINT_BARE_COMMA
                                                     : JOINT_SPACED_COMMA;
        PUSH(list, {copy_bytes_as_string(text + gap, length), joint});
        list.joints[joint]++;
        text += gap + length;
    }
    return list;
}

static void list_free(struct list *list)
{
    FOR_EACH (item, *list)
        free(item->text);
    free(list->items);
}

/* Such as 8, -0.5 and 4k. */
static bool starts_as_number(const char *text)
{
    return is_digit(text[strspn(text, "+-.")]);
}

static bool is_whole_number(const char *text)
{
    text += *text == '-';
    return *text && !text[strspn(text, DIGITS)];
}

static bool has_only_numbers(const struct list *list)
{
    FOR_EACH (item, *list)
        if (!starts_as_number(item->text))
            return false;
    return list->count > 0;
}

static bool is_balanced(const char *text)
{
    int depth = 0;

    for (; *text && depth >= 0; text++)
        depth += !!strchr("([{", *text) - !!strchr(")]}", *text);
    return !depth;
}

static void check_brackets(const struct list *list)
{
    const char *first = list->items[0].text, *last = list->items[list->count - 1].text;
    bool is_wrapped =
        (*first == '<' && ends_with(last, ">")) || *first == '`' ||
        (list->count == 1 && ((strchr("([{", *first) && strchr(")]}", first[strlen(first) - 1])) ||
                              starts_with(first, "range(") || starts_with(first, "seq(")));

    FOR_EACH (item, *list)
        is_wrapped |= !is_balanced(item->text);
    if (is_wrapped)
        fail_at(list->entry,
                "a list has no brackets, so they would be part of its values. Write it as in 8, 12. "
                "Put a value that has brackets of its own in quotes.");
}

static _Noreturn void fail_at_semicolon(const struct list *list)
{
    fail_at(list->entry,
            "; does not separate values. Use commas, and a point for decimals, as in 0.5, 1.5. Start "
            "a comment with #, and put a value that holds a ; in quotes.");
}

static void check_semicolons(const struct list *list)
{
    FOR_EACH (item, *list)
        if (strchr(item->text, ';') && (list->count == 1 || starts_as_number(item->text) ||
                                        *item->text == ';' || ends_with(item->text, ";")))
            fail_at_semicolon(list);
}

/* What follows a ; is a comment, unless it starts as more values would. */
static void check_comment(const struct list *list, const char *comment)
{
    if (*comment != ';')
        return;
    const char *start = comment + 1, *end = start + strcspn(start, ";#");
    SCOPED char *text = copy_bytes_as_string(start, end - start);
    struct list more = split_list(list->entry, text);
    bool follows_number = starts_as_number(list->items[list->count - 1].text);
    bool is_one_value = more.count == 1 || (more.count && strchr("'\"", *more.items[0].text));
    bool has_units = !follows_number && list->count == more.count && starts_as_number(list->items[0].text) &&
                     starts_as_number(more.items[0].text);

    if ((follows_number && has_only_numbers(&more)) || has_units ||
        (list->count == 1 && is_one_value && (!follows_number || *end == ';')))
        fail_at_semicolon(list);
    list_free(&more);
}

/* As in "1 to 4" and "8 | 12". */
static bool is_connective(const struct list *list, const struct item *item)
{
    bool is_sign = !item->text[strspn(item->text, ".:=>|/&*+~%!-")];
    bool has_space_after = item + 1 < list->items + list->count && item[1].joint == JOINT_SPACE;

    if (item == list->items)
        return is_sign && has_space_after && strchr("=>:", *item->text);
    bool is_between = item->joint == JOINT_SPACE && has_space_after;
    if (!starts_as_number(item[-1].text))
        return is_between && is_sign && strchr("|/&", *item->text);
    return is_sign || (is_between && fnmatch("@(to|and|or|through|step|by|x)", item->text,
                                             FNM_EXTMATCH | FNM_CASEFOLD) == 0);
}

static void check_connectives(const struct list *list)
{
    FOR_EACH (item, *list)
        if (is_connective(list, item))
            fail_at(list->entry,
                    "'%s' would be a value of its own. There are no ranges: list each value, between "
                    "commas. If it is one, put it in quotes.",
                    item->text);
}

static bool is_monotonic(const struct list *list)
{
    size_t rises = 0, falls = 0;

    for (size_t i = 1; i < list->count; i++) {
        rises += strtod(list->items[i].text, NULL) > strtod(list->items[i - 1].text, NULL);
        falls += strtod(list->items[i].text, NULL) < strtod(list->items[i - 1].text, NULL);
    }
    return max_u64(rises, falls) + 1 == list->count;
}

/* "100,200" is two values. It takes a zero in front, or a list that is otherwise written with spaces and is
 * out of order, to show that the joint before this item is inside a number. */
static bool is_inside_a_number(const struct list *list, const struct item *item)
{
    const char *left = item[-1].text, *right = item->text;
    size_t digits = strspn(right, DIGITS);
    bool is_group = digits == 3 && strlen(left) <= 3 && *left != '0';
    bool is_pair = item[-1].joint != JOINT_BARE_COMMA &&
                   (item + 1 == list->items + list->count || item[1].joint != JOINT_BARE_COMMA);

    if (!is_whole_number(left) || !digits || item->joint == JOINT_SPACED_COMMA)
        return false;
    if (item->joint == JOINT_SPACE)
        return is_group &&
               (starts_with(right, "000") || (list->joints[JOINT_SPACED_COMMA] && !is_monotonic(list)));
    if (*right == '0' && digits > 1 && (is_group || strlen(left) == 1))
        return true;
    if (!list->joints[JOINT_SPACE] && !list->joints[JOINT_SPACED_COMMA])
        return false;
    return ((is_pair || is_group) && !is_monotonic(list)) ||
           (is_pair && strcmp(left + (*left == '-'), "0") == 0);
}

static void check_split_numbers(const struct list *list)
{
    FOR_EACH (item, *list)
        if (item > list->items && is_inside_a_number(list, item))
            fail_at(list->entry,
                    "'%s%c%s' would be two values. Write one number as 1000 or 0.5, and two with a "
                    "comma and a space between them.",
                    item[-1].text, item->joint == JOINT_SPACE ? ' ' : ',', item->text);
}

/* As in "8 MB, 1 GB" and "-O2 -g, -O3". */
static void check_spaces(const struct list *list)
{
    if (!list->joints[JOINT_SPACE] || list->joints[JOINT_SPACE] + 1 == list->count || has_only_numbers(list))
        return;
    FOR_EACH (item, *list)
        if (item->joint == JOINT_SPACE && (*item->text != '"' || *item[-1].text != '"'))
            fail_at(list->entry,
                    "a space separates values as a comma does, so '%s %s' would be two. Put one value "
                    "in quotes, or a comma between two.",
                    item[-1].text, item->text);
}

struct range {
    double low, high;
};

/* Such as 1-4, 1:4 and 1:2:8, but not a date. */
static bool read_range(const char *text, struct range *range)
{
    char *end;

    if (!starts_as_number(text))
        return false;
    range->low = strtod(text, &end);
    if (!*end || !strchr("-:~", *end) || !is_digit(end[1]))
        return false;
    char mark = *end;
    range->high = strtod(end + 1, &end);
    if (mark == ':' && *end == ':' && is_digit(end[1]))
        range->high = fmax(range->high, strtod(end + 1, &end));
    return !*end && range->low < range->high;
}

/* "0-3, 4-7" and "0, 0-1" are values for a program that reads ranges itself. One range that stands alone, or
 * beside numbers outside it, is shorthand. */
static bool is_shorthand(const struct list *list, const struct item *item)
{
    const char *rest = item->text + strspn(item->text, "-" DIGITS);
    size_t numbers = 0;
    struct range range;

    if (starts_as_number(item->text) && strstr(item->text, "..") && !rest[strspn(rest, ".=<:-" DIGITS)])
        return true;
    if (list->count == 1 && rest > item->text && *rest == '|')
        return true;
    if (!read_range(item->text, &range))
        return false;
    FOR_EACH (other, *list) {
        char *end;
        double number = strtod(other->text, &end);
        if (!*end && number >= range.low && number <= range.high)
            return false;
        numbers += !*end;
    }
    return numbers || list->count == 1;
}

void check_list(const struct ini_entry *entry, const char *outline, const char *comment)
{
    struct list list = split_list(entry, outline);

    if (!list.count)
        return;
    check_brackets(&list);
    check_semicolons(&list);
    check_comment(&list, comment);
    check_connectives(&list);
    check_split_numbers(&list);
    check_spaces(&list);
    FOR_EACH (item, list)
        if (is_shorthand(&list, item))
            fail_at(entry, "there are no ranges. List each value of %s, or put it in quotes if it is one.",
                    item->text);
    list_free(&list);
}

void check_lone_value(const struct ini_entry *entry, const char *value)
{
    struct list inner = split_list(entry, value);

    if (inner.joints[JOINT_SPACED_COMMA] && has_only_numbers(&inner))
        fail_at(entry,
                "the quotes make '%s' one value. Remove them; or, if it is one, write it where it is used.",
                value);
    list_free(&inner);
}
