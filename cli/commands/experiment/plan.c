#include "cli/commands/experiment/plan.h"

#include <string.h>

#include "cli/base/shell.h"

enum { MAX_CASES = 10000, MAX_RUNS = 1000000 };

static bool has_values(const struct field *field)
{
    return (field->kind == FIELD_SWEEP || field->kind == FIELD_RANKS || field->kind == FIELD_THREADS) &&
           field->words.count;
}

typedef VECTOR(const struct field *) field_list;

/* The lists that the command's cases differ by. A shared one that it never names is not among them. */
static field_list find_axes(const struct section *command)
{
    SCOPED parameter_list parameters = {0};
    field_list axes = {0};
    size_t at = 0;

    FOR_EACH (field, command->fields)
        if (has_values(field))
            PUSH(parameters, {field->name, "", field->kind != FIELD_SWEEP});
    FOR_EACH (field, command->fields)
        for (size_t i = 0; !has_values(field) && i < field->words.count; i++)
            free(fill_placeholders(field->entry, field->words.items[i], &parameters));
    FOR_EACH (field, command->fields)
        if (has_values(field) && at < parameters.count && parameters.items[at++].is_used)
            PUSH(axes, field);
    return axes;
}

/* The combinations count like the digits of a number, the last axis fastest. */
static struct test_case make_case(const struct section *command, const field_list *axes, size_t index,
                                  size_t count)
{
    struct test_case test = {command->name,
                             .label = copy_string(command->name),
                             .series = copy_string(command->name),
                             .ranks = -1,
                             .threads = -1,
                             .repetitions = field_number(command, FIELD_REPETITIONS),
                             .warmups = field_number(command, FIELD_WARMUPS),
                             .time_limit_ns = field_number(command, FIELD_TIME_LIMIT)};

    FOR_EACH (axis, *axes) {
        const struct field *field = *axis;
        count /= field->words.count;
        const char *value = field->words.items[index / count % field->words.count];
        SCOPED char *quoted = quote_word(value);
        PUSH(test.parameters, {field->name, value});
        append_string(&test.label, " %s=%s", field->name, quoted);
        if (field->kind == FIELD_SWEEP)
            append_string(&test.series, " %s=%s", field->name, quoted);
        else
            *(field->kind == FIELD_RANKS ? &test.ranks : &test.threads) = strtoll(value, NULL, 10);
    }
    return test;
}

static size_t count_cases(const struct section *command, const field_list *axes, size_t earlier_cases)
{
    size_t count = 1;

    for (size_t i = 0; i <= axes->count; i++) {
        count *= i ? axes->items[i - 1]->words.count : 1;
        if (earlier_cases + count > MAX_CASES)
            fail_at(i ? axes->items[i - 1]->entry : &command->heading,
                    "with this line there are more than %d cases. Sweep fewer values.", MAX_CASES);
    }
    return count;
}

static void check_sweeps_are_used(const struct design *design, const struct map *used_lines)
{
    FOR_EACH (command, design->commands)
        FOR_EACH (field, command->fields)
            if (field->kind == FIELD_SWEEP && map_find(used_lines, field->entry->line, 0) == NOT_FOUND)
                fail_at(field->entry, "nothing uses these values. Write {%s} where they belong.",
                        field->name);
}

struct plan plan_read(const char *path)
{
    struct plan plan = {design_read(path)};
    SCOPED char *beside = sibling_path(path, ".");
    SCOPED struct map used_lines = {0};
    uint64_t runs = 0;

    plan.seed = field_number(&plan.design.shared, FIELD_SEED);
    FOR_EACH (command, plan.design.commands) {
        SCOPED field_list axes = find_axes(command);
        size_t count = count_cases(command, &axes, plan.cases.count);
        const struct field *repetitions = find_field(command, FIELD_REPETITIONS);
        runs += count * (field_number(command, FIELD_REPETITIONS) + field_number(command, FIELD_WARMUPS));
        if (runs > MAX_RUNS)
            fail_at(repetitions ? repetitions->entry : &command->heading,
                    "with this line there are more than %d runs. Repeat less, or sweep fewer values.",
                    MAX_RUNS);
        for (size_t i = 0; i < count; i++) {
            struct test_case test = make_case(command, &axes, i, count);
            prepare_launch(command, beside, &test);
            PUSH(plan.cases, test);
        }
        FOR_EACH (axis, axes)
            *map_slot(&used_lines, (*axis)->entry->line, 0) = true;
    }
    check_sweeps_are_used(&plan.design, &used_lines);
    return plan;
}
