#include "cli/commands/experiment/design.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "cli/base/fail.h"
#include "common/text.h"

#define SHARED_SECTION "experiment"

enum { MAX_VALUES = 1000, MAX_FIELDS = 200, MAX_COMMANDS = 1000 };

static const struct key_rule {
    const char *name; /* With a final dot, the user's own name follows. */
    enum value_shape shape;
    uint64_t min, max, usual; /* Whole numbers have a maximum. */
} rules[] = {
    [FIELD_COMMAND] = {"command", SHAPE_COMMAND},
    [FIELD_SWEEP] = {"sweep.", SHAPE_LIST},
    [FIELD_RANKS] = {"ranks", SHAPE_LIST, 1, 10000000},
    [FIELD_THREADS] = {"threads", SHAPE_LIST, 1, 100000},
    [FIELD_ENV] = {"env.", SHAPE_TEXT},
    [FIELD_FOLDER] = {"folder", SHAPE_TEXT},
    [FIELD_INPUT] = {"input", SHAPE_TEXT},
    [FIELD_LAUNCHER] = {"launcher", SHAPE_COMMAND},
    [FIELD_OPTIONS] = {"options", SHAPE_COMMAND},
    [FIELD_COVERAGE] = {"coverage", SHAPE_TEXT},
    [FIELD_REPETITIONS] = {"repetitions", SHAPE_TEXT, 1, 100000, 10},
    [FIELD_WARMUPS] = {"warmups", SHAPE_TEXT, 0, 1000, 1},
    [FIELD_TIME_LIMIT] = {"time_limit", SHAPE_TEXT},
    [FIELD_SEED] = {"seed", SHAPE_TEXT, 0, UINT32_MAX, 1},
};

/* "Time limit" is time_limit, and "warm-ups" is warmups. */
static bool spells(const char *typed, const char *key)
{
    for (;; typed++, key++) {
        typed += strspn(typed, " \t_-");
        key += strspn(key, "_");
        if (tolower((unsigned char)*typed) != *key)
            return false;
        if (!*key || *key == '.')
            return true;
    }
}

static enum field_kind find_kind(const struct ini_entry *entry)
{
    const char *dot = strchr(entry->key, '.');
    struct suggestion suggestion = {.typed = entry->key};
    char *names = NULL;

    for (size_t i = 0; i < COUNT_OF(rules); i++)
        if (spells(entry->key, rules[i].name))
            return i;
    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        bool takes_name = ends_with(rules[i].name, ".");
        SCOPED char *key = format_string("%s%s", rules[i].name, !takes_name ? "" : dot ? dot + 1 : "NAME");
        suggestion_consider(&suggestion, key);
        append_string(&names, "%s%s%s", i ? ", " : "", rules[i].name, takes_name ? "NAME" : "");
    }
    fail_at(entry, "there is no key '%s'.%s The keys are %s.", entry->key,
            suggestion_sentence(&suggestion, ""), names);
}

static char *read_name(const struct ini_entry *entry, enum field_kind kind)
{
    if (!ends_with(rules[kind].name, "."))
        return copy_string(rules[kind].name);
    const char *typed = strchr(entry->key, '.') + 1;
    char *name = copy_string(typed + strspn(typed, " \t"));

    if (!*name || name[name_length(name)])
        fail_at(entry, "'%s' cannot be a name. Use letters, digits and _, and start with a letter.", name);
    for (char *letter = name; kind == FIELD_SWEEP && *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    if (kind == FIELD_SWEEP && (strcmp(name, "threads") == 0 || strcmp(name, "ranks") == 0))
        fail_at(entry, "%s is a key of its own. Write '%s = ...'.", name, name);
    return name;
}

static uint64_t read_number(const struct field *field, const char *word)
{
    const struct key_rule *rule = &rules[field->kind];
    const char *cursor = word;
    uint64_t number;

    if (!scan_number(&cursor, &number) || *cursor || number < rule->min || number > rule->max)
        fail_at(field->entry, "%s cannot be '%s': give a whole number from %" PRIu64 " to %" PRIu64 ".",
                rule->name, word, rule->min, rule->max);
    return number;
}

static uint64_t read_time_ns(const struct field *field, const char *word)
{
    static const struct {
        const char *name;
        double ns;
    } units[] = {{"", 1e9}, {"ms", 1e6}, {"s", 1e9}, {"m", 60e9}, {"min", 60e9}, {"h", 3600e9}};
    const double min_ns = 1e6, max_ns = 1000 * 3600e9;
    char *unit;
    double amount = strtod(word, &unit);

    unit += strspn(unit, " \t");
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        double ns = amount * units[i].ns;
        if (strcasecmp(unit, units[i].name) == 0 && ns >= min_ns && ns <= max_ns)
            return (uint64_t)ns;
    }
    fail_at(field->entry,
            "time_limit cannot be '%s': give a time from 1 ms to 1000 h, such as 90 s or 1.5 min.", word);
}

static void check_values(struct field *field)
{
    const struct key_rule *rule = &rules[field->kind];

    if (field->kind == FIELD_SWEEP && !field->words.count)
        fail_at(field->entry, "sweep.%s has no values. List them, as in 10, 20, 40.", field->name);
    if (rule->max && rule->shape == SHAPE_TEXT && !field->words.count)
        read_number(field, "");
    if (field->words.count > MAX_VALUES)
        fail_at(field->entry, "this line has more than %d values or words. Give fewer.", MAX_VALUES);
    FOR_EACH (word, field->words) {
        if (field->kind == FIELD_TIME_LIMIT)
            field->number = read_time_ns(field, *word);
        if (rule->max) {
            field->number = read_number(field, *word);
            free(*word);
            *word = format_string("%" PRIu64, field->number);
        }
        for (char **earlier = field->words.items; rule->shape == SHAPE_LIST && earlier < word; earlier++)
            if (strcmp(*earlier, *word) == 0)
                fail_at(field->entry, "the value '%s' is listed twice. Remove one.", *word);
    }
}

static int compare_fields(const void *left, const void *right)
{
    const struct field *a = left, *b = right;

    return a->kind != b->kind ? COMPARE(a->kind, b->kind) : strcmp(a->name, b->name);
}

static const struct field *find_same(const struct section *section, const struct field *wanted)
{
    FOR_EACH (field, section->fields)
        if (compare_fields(field, wanted) == 0)
            return field;
    return NULL;
}

static void add_field(struct section *section, const struct ini_entry *entry, bool is_shared)
{
    enum field_kind kind = find_kind(entry);
    struct field field = {kind, read_name(entry, kind), entry, split_value(entry, rules[kind].shape)};
    const struct field *earlier = find_same(section, &field);

    if (earlier)
        fail_at(entry, "%s is already set on line %d. Remove one, or start another [section] between them.",
                entry->key, earlier->entry->line);
    if (kind == FIELD_SEED && !is_shared)
        fail_at(entry, "the seed orders all commands. Move it above the first of them.");
    if (section->fields.count == MAX_FIELDS)
        fail_at(entry, "a section may have at most %d keys. Set variables in a script.", MAX_FIELDS);
    check_values(&field);
    PUSH(section->fields, field);
}

static struct section *start_section(struct design *design, const struct ini_entry *heading)
{
    if (strcasecmp(heading->value, SHARED_SECTION) == 0)
        return &design->shared;
    if (!*heading->value)
        fail_at(heading, "this section has no name. Name it after its command.");
    FOR_EACH (command, design->commands)
        if (strcasecmp(command->name, heading->value) == 0)
            fail_at(heading, "[%s] already stands on line %d. Give each command a name of its own.",
                    heading->value, command->heading.line);
    if (design->commands.count == MAX_COMMANDS)
        fail_at(heading, "a file may have at most %d commands. Split it.", MAX_COMMANDS);
    uint32_t index = PUSH(design->commands, {heading->value, *heading});
    return &design->commands.items[index];
}

static void complete(struct section *command, const struct section *shared)
{
    FOR_EACH (field, shared->fields)
        if (!find_same(command, field))
            PUSH(command->fields, *field);
    SORT(command->fields, compare_fields);
    if (!find_field(command, FIELD_COMMAND))
        fail_at(&command->heading,
                "[%s] has no command. Add 'command = PROGRAM ARGS'; keys for all commands go under "
                "[" SHARED_SECTION "].",
                command->name);
}

struct design design_read(const char *path)
{
    struct design design = {ini_file_read(path)};
    struct section *section = &design.shared;

    FOR_EACH (entry, design.file.entries) {
        if (entry->key)
            add_field(section, entry, section == &design.shared);
        else
            section = start_section(&design, entry);
    }
    const struct field *only = find_field(&design.shared, FIELD_COMMAND);
    if (!design.commands.count && !only)
        fail("%s has no command. Add a line 'command = PROGRAM ARGS'.", path);
    if (!design.commands.count)
        PUSH(design.commands, {base_name(only->words.items[0]), *only->entry});
    FOR_EACH (command, design.commands)
        complete(command, &design.shared);
    return design;
}

const struct field *find_field(const struct section *section, enum field_kind kind)
{
    FOR_EACH (field, section->fields)
        if (field->kind == kind && field->words.count)
            return field;
    return NULL;
}

uint64_t field_number(const struct section *section, enum field_kind kind)
{
    const struct field *field = find_field(section, kind);

    return field ? field->number : rules[kind].usual;
}
