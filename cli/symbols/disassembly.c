#include "cli/symbols/disassembly.h"

#include <fcntl.h>
#include <inttypes.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/text.h"

/* It gets the file as its stdin, so it reads the one that was checked, whatever its name. Returns 0 if
 * there is no such program. */
static pid_t start_disassembler(char *program, int file, int output, struct function_range function)
{
    SCOPED char *start = format_string("--start-address=0x%" PRIx64, function.start);
    SCOPED char *stop = format_string("--stop-address=0x%" PRIx64, function.start + function.bytes);
    char *words[] = {program, "-d", "-C", "--no-show-raw-insn", start, stop, "/proc/self/fd/0", NULL};
    posix_spawn_file_actions_t actions;
    pid_t pid;

    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, file, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    int error = posix_spawnp(&pid, program, &actions, NULL, words, environ);
    posix_spawn_file_actions_destroy(&actions);
    return error ? 0 : pid;
}

/* A jump's target stands there as an address already. Its "<name+0x1c>" repeats the function's name, or in
 * stripped code gives a neighbour's. */
static void drop_inner_label(char *text)
{
    char *label = strstr(text, " <"), *offset = strrchr(text, '+');

    if (label && offset && offset > label && !strchr(text, '#') && starts_with(offset, "+0x"))
        *label = '\0';
}

/* An instruction's line is "ADDRESS:", blanks with a tab among them, and its text. */
static void read_instructions(FILE *stream, struct string_pool *strings, instruction_list *instructions)
{
    SCOPED char *line = NULL;

    for (size_t capacity = 0; getline(&line, &capacity, stream) > 0;) {
        char *text;
        uint64_t address = strtoull(line, &text, 16);
        if (text == line || *text != ':' || text[1 + strspn(text + 1, " ")] != '\t')
            continue;
        text += 1 + strspn(text + 1, " \t");
        size_t length = strlen(text);
        while (length && strchr(" \t\n", text[length - 1]))
            length--;
        text[length] = '\0';
        drop_inner_label(text);
        if (!instructions->count || address > instructions->items[instructions->count - 1].start)
            PUSH(*instructions, {address, intern(strings, text)});
    }
}

const char *disassemble(const struct binary *binary, struct function_range function,
                        struct string_pool *strings, instruction_list *instructions)
{
    static char *const programs[] = {"objdump", "llvm-objdump"};
    const char *problem = "neither objdump nor llvm-objdump is in PATH; install binutils";

    if (function.bytes > MAX_DISASSEMBLED_BYTES)
        return "the function has more than 4 MiB of code";
    int file = binary_reopen(binary), ends[2];
    if (file < 0)
        return "its binary changed just now";
    for (size_t i = 0; i < COUNT_OF(programs) && !instructions->count && pipe2(ends, O_CLOEXEC) == 0; i++) {
        pid_t pid = start_disassembler(programs[i], file, ends[1], function);
        close(ends[1]);
        FILE *stream = fdopen(ends[0], "r");
        if (stream) {
            read_instructions(stream, strings, instructions);
            fclose(stream);
        }
        if (pid) {
            waitpid(pid, NULL, 0);
            problem = "objdump finds no code in the file, which may be a debug file or for another CPU";
        }
    }
    close(file);
    return instructions->count ? NULL : problem;
}
