#include "cli/base/options.h"

#include <inttypes.h>
#include <string.h>

#include "cli/base/fail.h"
#include "cli/base/terminal.h"
#include "common/text.h"

void print_help_line(const char *label, const char *help)
{
    struct terminal terminal = terminal_for(stdout);
    SCOPED char *padded = format_string("  %-21s ", label);

    print_wrapped(&terminal, STYLE_BOLD, padded, help);
}

static _Noreturn void print_help(const struct usage *usage)
{
    printf("usage: hotbin %s %s\n\n%s\n%s", usage->command, usage->arguments, usage->summary,
           usage->option_count ? "\n" : "");
    for (const struct option_spec *option = usage->options; option < usage->options + usage->option_count;
         option++) {
        SCOPED char *label =
            format_string("--%s %s", option->name, option->placeholder ? option->placeholder : "");
        print_help_line(label, option->help);
    }
    if (usage->print_more_help)
        usage->print_more_help();
    exit(0);
}

#define FOR_RANKS "For an MPI job, put hotbin-mpirun where mpirun was."
#define FOR_FILES "Redirect its output, or use 'hotbin export'."

/* Options that people bring from another command. */
static const struct {
    const char *command, *option, *remedy;
} strays[] = {{"run", "-n", FOR_RANKS},
              {"run", "-np", FOR_RANKS},
              {"report", "-o", FOR_FILES},
              {"report", "--output", FOR_FILES}};

static size_t find_option(const struct usage *usage, const char *word)
{
    const char *start = word + strspn(word, "-");
    SCOPED char *name = copy_bytes_as_string(start, strcspn(start, "="));
    struct suggestion suggestion = {.typed = name};

    for (size_t i = 0; i < usage->option_count; i++) {
        const char *known = usage->options[i].name;
        if ((starts_with(word, "--") && strcmp(name, known) == 0) ||
            (strcmp(word, "-o") == 0 && strcmp(known, "output") == 0))
            return i;
    }
    for (size_t i = 0; i < COUNT_OF(strays); i++)
        if (strcmp(usage->command, strays[i].command) == 0 && strcmp(word, strays[i].option) == 0)
            fail("%s has no option '%s'. %s", usage->command, word, strays[i].remedy);
    for (size_t i = 0; i < usage->option_count; i++)
        suggestion_consider(&suggestion, usage->options[i].name);
    fail("%s has no option '%s'.%s See 'hotbin %s --help'.", usage->command, word,
         suggestion_sentence(&suggestion, "--"), usage->command);
}

struct arguments parse_arguments(const struct usage *usage, char **words)
{
    struct arguments arguments = {.values = allocate(usage->option_count, sizeof(char *))};

    for (bool has_options = true; *words; words++) {
        if (!has_options || (*words)[0] != '-' || !(*words)[1]) {
            PUSH(arguments.operands, *words);
            has_options &= !usage->ends_at_operand;
        } else if (strcmp(*words, "--") == 0) {
            has_options = false;
        } else if (strcmp(*words, "--help") == 0 || strcmp(*words, "-h") == 0) {
            print_help(usage);
        } else {
            size_t index = find_option(usage, *words);
            const struct option_spec *option = &usage->options[index];
            const char *equals = strchr(*words, '=');
            if (!equals && option->placeholder && !words[1])
                fail("--%s needs a value, as in --%s %s.", option->name, option->name, option->placeholder);
            if (equals && !option->placeholder && !usage->ends_at_operand)
                fail("--%s takes no value: give it alone, or leave it out.", option->name);
            arguments.values[index] = equals ? equals + 1 : option->placeholder ? *++words : "1";
        }
    }
    PUSH(arguments.operands, NULL);
    arguments.operands.count--;
    return arguments;
}

uint64_t parse_whole_number(const char *option, const char *value, uint64_t min, uint64_t max)
{
    const char *cursor = value;
    uint64_t number;

    if (!scan_number(&cursor, &number) || *cursor || number < min || number > max)
        fail("--%s cannot be '%s': give a whole number from %" PRIu64 " to %" PRIu64 ".", option, value, min,
             max);
    return number;
}
