#include "cli/base/shell.h"

#include <string.h>
#include <unistd.h>

#include "cli/base/memory.h"
#include "common/text.h"

char *quote_word(const char *word)
{
    size_t room = strlen(word) * strlen("'\\''") + sizeof "''";
    struct text quoted = text_over(allocate(room, 1), room);

    text_add_shell_word(&quoted, word);
    return quoted.chars;
}

void append_quoted(char **line, const char *word)
{
    SCOPED char *quoted = quote_word(word);

    append_item(line, " ", quoted);
}

char *quote_command(char *const *words)
{
    struct text line = TEXT(4 * KIB);

    for (; *words; words++) {
        TEXT_ADD(&line, line.length ? " " : "");
        text_add_shell_word(&line, *words);
    }
    return format_string("%s%s", line.chars, line.overflowed ? " ..." : "");
}

char *typed_path(const char *path)
{
    SCOPED char *here = getcwd(NULL, 0);

    if (here && starts_with(path, here) && path[strlen(here)] == '/')
        path += strlen(here) + 1;
    SCOPED char *word = format_string("%s%s", path[0] == '-' ? "./" : "", path);
    return quote_word(word);
}
