#include "cli/load/run_info.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "cli/base/files.h"
#include "cli/base/terminal.h"
#include "common/text.h"

#define COMMAND_KEY "command="
#define NUMBER(name) \
    { \
#name "=", offsetof(struct run_info, name) \
    }

static const struct {
    const char *key;
    size_t field;
} numbers[] = {NUMBER(run_id),      NUMBER(pid),         NUMBER(is_launcher), NUMBER(ending),
               NUMBER(ending_code), NUMBER(end_unix_ns), NUMBER(wall_ns),     NUMBER(cpu_ns)};

int run_info_write(const char *folder, const struct run_info *info, bool is_new)
{
    SCOPED char *path = format_string("%s/" RUN_INFO_NAME, folder);
    FILE *file = fopen(path, is_new ? "wxe" : "we");

    if (!file)
        return errno;
    fputs(COMMAND_KEY, file);
    print_safely(file, info->command);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        fprintf(file, "\n%s%" PRIu64, numbers[i].key,
                *(const uint64_t *)((const char *)info + numbers[i].field));
    fputc('\n', file);
    return fclose(file) == 0 ? 0 : errno;
}

struct run_info run_info_read(const char *folder)
{
    SCOPED char *path = format_string("%s/" RUN_INFO_NAME, folder);
    SCOPED char *text = read_text_file(path, MIB);
    struct run_info info = {0};

    for (char *rest = text, *line; (line = strsep(&rest, "\r\n"));) {
        if (starts_with(line, COMMAND_KEY) && !info.command)
            info.command = copy_string(line + strlen(COMMAND_KEY));
        for (size_t i = 0; i < COUNT_OF(numbers); i++)
            if (starts_with(line, numbers[i].key))
                *(uint64_t *)((char *)&info + numbers[i].field) =
                    strtoull(line + strlen(numbers[i].key), NULL, 10);
    }
    if (info.ending > ENDING_EXEC)
        info.ending = ENDING_UNKNOWN;
    return info;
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
