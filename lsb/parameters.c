#include "lsb/parameters.h"

#include <liblsb.h>
#include <string.h>

#include "lsb/session.h"
#include "lsb/words.h"

struct value {
    enum { UNSET, INTEGER, REAL, STRING } kind;
    union {
        int64_t integer; /* For a string, its number in the pool. */
        double real;
    };
};

struct setting {
    size_t first_value;
    uint16_t value_count; /* Parameters that came later are unset. */
    bool is_open, has_records;
};

static struct parameters {
    struct pool names, strings;
    size_t count;
    ARRAY(struct value) values;
    ARRAY(struct setting) settings;
    /* The values of the thread that called LSB_Init, which others have until they set their own. */
    struct value defaults[MAX_PARAMETERS];
    uint32_t defaults_version;
    bool is_revised, has_failed;
    struct {
        struct value value;
        char cell[NUMBER_BYTES];
    } last_printed[MAX_PARAMETERS];
} parameters;

static bool are_equal(struct value a, struct value b)
{
    return a.kind == b.kind && a.integer == b.integer;
}

static struct value value_in(uint32_t number, size_t parameter)
{
    const struct setting *setting = number == NO_ENTRY ? NULL : &parameters.settings.items[number];

    return setting && parameter < setting->value_count
               ? parameters.values.items[setting->first_value + parameter]
               : (struct value){UNSET};
}

bool setting_is_open(uint32_t setting)
{
    return setting != NO_ENTRY && parameters.settings.items[setting].is_open;
}

/* Gives the thread an open setting with room for every parameter. */
static struct setting *open_setting(void)
{
    uint32_t old = this_thread.setting;
    bool is_open = setting_is_open(old);
    size_t first_value = parameters.values.count;

    if (is_open && parameters.settings.items[old].value_count == parameters.count)
        return &parameters.settings.items[old];
    if (!RESERVE(parameters.values, parameters.count) || !RESERVE(parameters.settings, 1))
        return NULL;
    for (size_t i = 0; i < parameters.count; i++)
        parameters.values.items[parameters.values.count++] = value_in(old, i);
    if (!is_open) {
        this_thread.setting = (uint32_t)parameters.settings.count++;
        parameters.settings.items[this_thread.setting] = (struct setting){.is_open = true};
    }
    struct setting *setting = &parameters.settings.items[this_thread.setting];
    setting->first_value = first_value;
    setting->value_count = (uint16_t)parameters.count;
    return setting;
}

static bool change_value(size_t parameter, struct value value)
{
    if (are_equal(value_in(this_thread.setting, parameter), value))
        return true;
    const struct setting *setting = open_setting();
    if (!setting)
        return false;
    parameters.values.items[setting->first_value + parameter] = value;
    parameters.is_revised |= setting->has_records;
    return true;
}

static bool take_defaults(void)
{
    for (size_t i = 0; i < parameters.count; i++)
        if (!(this_thread.has_set[i / 64] >> i % 64 & 1) && !change_value(i, parameters.defaults[i]))
            return false;
    this_thread.defaults_version = parameters.defaults_version;
    return true;
}

bool parameters_for_record(bool moves_mark, uint32_t *setting)
{
    if (parameters.has_failed ||
        (this_thread.defaults_version != parameters.defaults_version && !take_defaults()) ||
        (!moves_mark && !open_setting()))
        return false;
    *setting = this_thread.setting;
    if (*setting != NO_ENTRY)
        parameters.settings.items[*setting].has_records = true;
    return true;
}

void parameters_move_mark(void)
{
    if (this_thread.setting != NO_ENTRY && parameters.settings.items[this_thread.setting].has_records)
        parameters.settings.items[this_thread.setting].is_open = false;
}

static bool store_value(const char *name, struct value value)
{
    uint32_t parameter = pool_add(&parameters.names, name, strnlen(name, MAX_STRING_BYTES));

    if (parameter == NO_ENTRY)
        return false;
    if (parameter >= MAX_PARAMETERS) {
        WARN_ONCE("there can be %d parameters, so '%s' and any more are left out.", MAX_PARAMETERS, name);
        return true;
    }
    parameters.count = max_u64(parameters.count, parameter + 1);
    this_thread.has_set[parameter / 64] |= 1ULL << parameter % 64;
    if (!session.is_running || this_thread.id == session.first_thread) {
        bool is_up_to_date = this_thread.defaults_version == parameters.defaults_version++;
        parameters.defaults[parameter] = value;
        this_thread.defaults_version += is_up_to_date;
    }
    return change_value(parameter, value);
}

static void set_value(const char *name, struct value value, const char *string)
{
    if (!session_enter())
        return;
    if (string) {
        char *cell = string_as_cell(string);
        value = (struct value){STRING, {cell ? pool_add_string(&parameters.strings, cell) : NO_ENTRY}};
        free(cell);
    }
    if (!name || !*name)
        WARN_ONCE("a parameter without a name is left out.");
    else if ((string && value.integer == NO_ENTRY) || !store_value(name, value))
        parameters.has_failed = true; /* Later records are better lost than given a stale value. */
    session_leave();
}

void LSB_Set_Rparam_int(const char *name, int value)
{
    set_value(name, (struct value){INTEGER, {value}}, NULL);
}

void LSB_Set_Rparam_long(const char *name, int64_t value)
{
    set_value(name, (struct value){INTEGER, {value}}, NULL);
}

void LSB_Set_Rparam_double(const char *name, double value)
{
    set_value(name, (struct value){REAL, .real = value}, NULL);
}

void LSB_Set_Rparam_string(const char *name, const char *value)
{
    set_value(name, (struct value){UNSET}, value);
}

void LSB_Next(void)
{
    if (!session_enter())
        return;
    parameters_move_mark();
    session_leave();
}

size_t parameter_count(void)
{
    return parameters.count;
}

const char *parameter_name(size_t parameter)
{
    return pool_at(&parameters.names, parameter)->key;
}

const char *parameter_cell(uint32_t setting, size_t parameter)
{
    struct value value = value_in(setting, parameter);
    __typeof__(*parameters.last_printed) *last = &parameters.last_printed[parameter];

    if (value.kind == UNSET)
        return UNKNOWN_CELL;
    if (value.kind == STRING)
        return pool_at(&parameters.strings, value.integer)->key;
    if (are_equal(value, last->value))
        return last->cell;
    struct text text = text_over(last->cell, sizeof last->cell);
    if (value.kind == INTEGER)
        add_integer(&text, value.integer);
    else
        add_real(&text, value.real);
    last->value = value;
    return last->cell;
}

bool parameters_were_revised(void)
{
    bool is_revised = parameters.is_revised;

    parameters.is_revised = false;
    return is_revised;
}

void parameters_reset_thread(void)
{
    this_thread.setting = NO_ENTRY;
    this_thread.defaults_version = 0;
    memset(this_thread.has_set, 0, sizeof this_thread.has_set);
}

void parameters_end(void)
{
    pool_free(&parameters.names);
    pool_free(&parameters.strings);
    free(parameters.values.items);
    free(parameters.settings.items);
    memset(&parameters, 0, sizeof parameters);
}
