#include "lsb/table.h"

#include "lsb/parameters.h"

enum { ID, TIME, OVERHEAD, FIRST_COUNTER };

const char *stack_cell(const struct record *record)
{
    return record->stack == NO_ENTRY ? UNKNOWN_CELL : pool_at(&session.stacks, record->stack)->key;
}

static const char *record_cell(size_t row, size_t column, struct text *number)
{
    const struct record *record = &session.records.items[row];

    if (column < parameter_count())
        return parameter_cell(record->setting, column);
    column -= parameter_count();
    if (column == ID)
        text_add_number(number, record->id);
    else if (column == TIME || column == OVERHEAD)
        text_add_thousandths(number, column == TIME ? record->time_ns : (uint64_t)record->overhead_ns);
    else if (column == FIRST_COUNTER + counter_count())
        return stack_cell(record);
    else if (record->counts.of[column - FIRST_COUNTER] == UNKNOWN_COUNT)
        return UNKNOWN_CELL;
    else
        add_integer(number, record->counts.of[column - FIRST_COUNTER]);
    return number->chars;
}

static bool record_is_open(size_t row)
{
    return setting_is_open(session.records.items[row].setting);
}

const struct table *table_of_records(void)
{
    static struct table table;

    table = (struct table){.row_count = session.records.count,
                           .parameter_count = parameter_count(),
                           .ends_with_stack = session.options.wants_stacks,
                           .lost_records = session.lost_records,
                           .cell = record_cell,
                           .is_open = record_is_open,
                           .was_revised = parameters_were_revised};
    for (size_t i = 0; i < parameter_count(); i++)
        table.names[table.column_count++] = parameter_name(i);
    table.names[table.column_count++] = "id";
    table.names[table.column_count++] = "time";
    table.names[table.column_count++] = "overhead";
    for (size_t i = 0; i < counter_count(); i++)
        table.names[table.column_count++] = counter_name(i);
    if (table.ends_with_stack)
        table.names[table.column_count++] = "stack";
    return &table;
}
