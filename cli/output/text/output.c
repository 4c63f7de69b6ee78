#include "cli/output/text/output.h"

#include "cli/base/fail.h"

table_renderer *find_renderer(const char *format)
{
    static const struct format {
        const char *name;
        table_renderer *render;
    } formats[] = {{"text", render_text}, {"csv", render_csv}, {"json", render_json}};

    const struct format *found = format ? find_named_row(NAMED_ROWS(formats), "format", format) : formats;

    return found->render;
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
