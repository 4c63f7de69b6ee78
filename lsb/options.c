#include "lsb/options.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "common/folder.h"
#include "lsb/words.h"

static const char *variable_or(const char *variable, const char *fallback)
{
    const char *value = getenv(variable);

    return value && *value ? value : fallback;
}

/* The first choice is the default. */
static size_t read_choice(const char *variable, const char *const *choices, bool complains)
{
    const char *value = variable_or(variable, choices[0]);
    struct text list = TEXT(128);

    for (size_t i = 0; choices[i]; i++) {
        if (strcasecmp(value, choices[i]) == 0)
            return i;
        TEXT_ADD(&list, i == 0 ? "" : choices[i + 1] ? ", " : " or ", choices[i]);
    }
    if (complains)
        warn_user("%s is '%s', but must be %s. Using %s.", variable, value, list.chars, choices[0]);
    return 0;
}

static bool parse_ranks(struct options *options, const char *list)
{
    for (list += strspn(list, " "); *list; list += strspn(list, " ")) {
        uint64_t rank;
        if (!scan_number(&list, &rank) || !APPEND(options->recording_ranks, rank))
            return false;
        list += strspn(list, " ");
        if (*list && *list++ != ',')
            return false;
    }
    return true;
}

static void read_name(struct options *options, const char *name)
{
    name = variable_or("LSB_OUTFILE", name && *name ? name : program_invocation_short_name);
    snprintf(options->name, sizeof options->name, "%s", name);
    for (char *c = options->name; *c; c++)
        if (*c == '/' || (unsigned char)*c < ' ')
            *c = '_';
}

static void read_folder(struct options *options)
{
    const char *folder = variable_or("LSB_OUTDIR", "");
    struct text path = text_over(options->folder, sizeof options->folder);

    if (!add_absolute_path(&path, folder))
        snprintf(options->folder, sizeof options->folder, "%s", *folder ? folder : ".");
    else if (path.length > 1 && ends_with(path.chars, "/"))
        text_cut(&path, path.length - 1);
}

void options_read(struct options *options, const char *name, bool complains)
{
    static const char *const formats[] = {"pretty", "efficient", "accumulated", NULL};
    static const char *const switches[] = {"0", "1", NULL};
    static const struct {
        const char *variable, *fallback;
    } events[MAX_COUNTERS] = {{"LSB_PAPI1", "PAPI_TOT_INS"}, {"LSB_PAPI2", "PAPI_TOT_CYC"}};
    const char *ranks = variable_or("LSB_ENABLE_PROCMASK", "");

    read_name(options, name);
    read_folder(options);
    options->format = read_choice("LSB_OUTPUT_FORMAT", formats, complains);
    options->wants_stacks = read_choice("LSB_CALL_STACKS", switches, complains);
    for (size_t i = 0; i < MAX_COUNTERS; i++) {
        struct event_choice *event = &options->events[i];
        const char *value = variable_or(events[i].variable, events[i].fallback);
        *event = (struct event_choice){events[i].variable, .is_default = value == events[i].fallback};
        snprintf(event->name, sizeof event->name, "%s", strcasecmp(value, "none") == 0 ? "" : value);
    }
    if (parse_ranks(options, ranks))
        return;
    RELEASE(options->recording_ranks);
    if (complains)
        warn_user("LSB_ENABLE_PROCMASK is '%s', but must be a list of ranks such as 0,2,5. All ranks record.",
                  ranks);
}

bool options_select_rank(const struct options *options, int rank)
{
    for (size_t i = 0; i < options->recording_ranks.count; i++)
        if (options->recording_ranks.items[i] == (uint64_t)rank)
            return true;
    return options->recording_ranks.count == 0;
}
