/* The names, times and commands in a finding. */
#include <ctype.h>
#include <string.h>

#include "cli/base/files.h"
#include "cli/base/terminal.h"
#include "cli/findings/rules.h"
#include "cli/load/endings.h"
#include "cli/load/names.h"
#include "common/text.h"

char *format_duration(double duration_s)
{
    if (duration_s > 0 && duration_s < 1e-3)
        return format_string("%.*f us", duration_s < 1e-5, duration_s * 1e6);
    if (duration_s > 0 && duration_s < 1e-2)
        return format_string("%.1f ms", duration_s * 1e3);
    return format_string("%.*f s", duration_s < 10 ? 2 : duration_s < 100, duration_s);
}

char *brief_name(const char *name)
{
    enum { NAME_WIDTH = 48 };

    return shorten_name(name, NAME_WIDTH);
}

char *brief_location(const char *function, struct source_line source)
{
    char *text = brief_name(function);

    if (source.file && source.line)
        append_string(&text, " (%s:%d)", base_name(source.file), source.line);
    return text;
}

static void append_word(char **command, const char *word)
{
    /* A quote takes four bytes. */
    size_t room = 4 * strlen(word) + 4;
    SCOPED char *bytes = allocate(room, 1);
    struct text quoted = text_over(bytes, room);

    text_add_shell_word(&quoted, word);
    append_string(command, " %s", bytes);
}

/* A terminal shows other text with '?' in it, and that would not be the same word. */
static bool can_be_pasted(const char *text)
{
    for (size_t length; *text; text += length)
        if (!(length = utf8_length(text)) || (unsigned char)*text < ' ' || *text == '\x7f')
            return false;
    return true;
}

static void append_filters(char **command, const struct load_options *options)
{
    if (options->rank != ANY)
        append_string(command, " --rank %ld", options->rank);
    if (options->pid != ANY)
        append_string(command, " --pid %ld", options->pid);
    if (options->tid != ANY)
        append_string(command, " --thread %ld", options->tid);
    if (options->symbol_folder) {
        append_string(command, " --symbols");
        append_word(command, options->symbol_folder);
    }
}

char *report_command(const struct model *model, const char *view, const char *function)
{
    SCOPED char *folder = typed_path(model->folder);
    char *command = format_string("hotbin report %s --view %s", folder, view);

    if (function && can_be_pasted(function)) {
        append_string(&command, " --function");
        append_word(&command, function);
    }
    append_filters(&command, &model->options);
    append_string(&command, "%s", model->options.detail == DETAIL_FUNCTIONS ? " --no-inline" : "");
    return command;
}

static bool has_namesake(const struct model *model, uint32_t function)
{
    FOR_EACH (other, model->functions)
        if (other->name == function_name(model, function) && other != &model->functions.items[function])
            return true;
    return false;
}

char *annotate_command(const struct model *model, uint32_t function)
{
    const char *name = function_name(model, function);
    const struct module *module = &model->modules.items[model->functions.items[function].module];

    if (module->type != MODULE_IS_FILE || name[0] == '-' || !can_be_pasted(name))
        return report_command(model, "addresses", name);
    SCOPED char *folder = typed_path(model->folder);
    char *command = format_string("hotbin annotate %s", folder);
    append_word(&command, name);
    if (has_namesake(model, function)) {
        append_string(&command, " --module");
        append_word(&command, module->name);
    }
    append_filters(&command, &model->options);
    return command;
}

/* The run's command comes from a file, which may be anyone's, and which holds '?' for a control character. */
static bool is_only_words(const char *command)
{
    bool is_quoted = false;

    for (const char *c = command; *c; c++) {
        if (!is_quoted && starts_with(c, "\\'"))
            c++;
        else if (*c == '\'')
            is_quoted = !is_quoted;
        else if (*c == '?' || (!is_quoted && !isalnum((unsigned char)*c) && !strchr(" +-_./,:=", *c)))
            return false;
    }
    return *command && !is_quoted && can_be_pasted(command);
}

char *rerun_command(const struct model *model, const char *options, const char *fallback_view)
{
    enum { MAX_COMMAND_BYTES = 200 };
    const char *program = run_command(model);
    /* A rank's own command lacks its launcher, and a filter may have left out the first process. */
    bool is_whole = model->job_size > 1 ? model->run.is_launcher : model->run.command || !is_filtered(model);

    if (!is_whole || strlen(program) > MAX_COMMAND_BYTES || !is_only_words(program))
        return report_command(model, fallback_view, NULL);
    return format_string("hotbin run %s -- %s", options, program);
}
