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

void print_note_list(const struct note *notes, size_t count, enum note_level lowest,
                     const struct terminal *terminal)
{
    enum { MAX_NOTES = 20 };
    size_t wanted = 0;

    for (int level = NOTE_WARNING; level >= (int)lowest; level--)
        for (size_t i = 0; i < count; i++)
            if ((int)notes[i].level == level && wanted++ < MAX_NOTES)
                print_wrapped(terminal, level == NOTE_WARNING ? STYLE_WARNING : STYLE_DIM,
                              level == NOTE_WARNING ? "warning: " : "note: ", notes[i].sentence);
    if (wanted > MAX_NOTES)
        fprintf(terminal->stream, "(%zu more; a profile's are all in --view summary)\n", wanted - MAX_NOTES);
}

void print_next_command(const char *command, const struct terminal *terminal)
{
    set_style(terminal, STYLE_BOLD);
    fputs("next: ", terminal->stream);
    set_style(terminal, STYLE_PLAIN);
    print_safely(terminal->stream, command);
    fputc('\n', terminal->stream);
}
