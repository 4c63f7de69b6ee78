#include "cli/render/output.h"

#include <string.h>

#include "cli/base/fail.h"

table_renderer *find_renderer(const char *format)
{
    static const struct {
        const char *name;
        table_renderer *render;
    } formats[] = {{"text", render_text}, {"csv", render_csv}, {"json", render_json}};

    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (!format || strcasecmp(format, formats[i].name) == 0)
            return formats[i].render;
    fail("there is no format '%s': give text, csv or json.", format);
}

void render_note_list(const struct note *notes, size_t count, FILE *stream)
{
    enum { MAX_NOTES = 20 };
    struct terminal terminal = terminal_for(stream);
    size_t shown = 0;

    for (int level = NOTE_WARNING; level >= NOTE_INFO; level--)
        for (size_t i = 0; i < count; i++)
            if ((int)notes[i].level == level && shown++ < MAX_NOTES)
                print_wrapped(&terminal, level == NOTE_WARNING ? STYLE_WARNING : STYLE_DIM,
                              level == NOTE_WARNING ? "warning: " : "note: ", notes[i].sentence);
    if (count > MAX_NOTES)
        fprintf(stream, "(%zu more notes)\n", count - MAX_NOTES);
}

void render_next_command(const char *command, FILE *stream)
{
    struct terminal terminal = terminal_for(stream);

    set_style(&terminal, STYLE_BOLD);
    fputs("next: ", stream);
    set_style(&terminal, STYLE_PLAIN);
    print_safely(stream, command);
    fputc('\n', stream);
}
