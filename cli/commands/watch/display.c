#include "cli/commands/watch/display.h"

#include <string.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include "cli/base/memory.h"
#include "cli/base/terminal.h"

/* The second screen, no cursor, and no wrapping, so that each line takes one row. */
#define ENTER "\033[?1049h\033[?25l\033[?7l"
#define LEAVE "\033[0m\033[?7h\033[?25h\033[?1049l"

static struct {
    bool is_open, has_keyboard;
    struct termios saved;
} display;

static bool is_in_foreground(int fd)
{
    pid_t foreground = tcgetpgrp(fd);

    return isatty(fd) && (foreground < 0 || foreground == getpgrp());
}

bool display_is_possible(void)
{
    const char *type = getenv("TERM");

    return is_in_foreground(STDOUT_FILENO) && !(type && strcmp(type, "dumb") == 0);
}

void display_open(void)
{
    if (display.is_open)
        return;
    display.is_open = true;
    display.has_keyboard = is_in_foreground(STDIN_FILENO) && tcgetattr(STDIN_FILENO, &display.saved) == 0;
    if (display.has_keyboard) {
        struct termios quiet = display.saved;
        quiet.c_lflag &= ~(ECHO | ICANON);
        quiet.c_cc[VMIN] = 1;
        tcsetattr(STDIN_FILENO, TCSANOW, &quiet);
    }
    fputs(ENTER, stdout);
    fflush(stdout);
}

void display_close(void)
{
    if (!display.is_open)
        return;
    if (display.has_keyboard)
        tcsetattr(STDIN_FILENO, TCSANOW, &display.saved);
    display.is_open = display.has_keyboard = false;
    fputs(LEAVE, stdout);
    fflush(stdout);
}

int display_keyboard(void)
{
    return display.has_keyboard ? STDIN_FILENO : -1;
}

/* Each row is erased as it is rewritten, and never the whole screen, which would flicker. */
void display_draw(const char *frame, const char *status)
{
    enum { UNKNOWN_ROWS = 24 };
    struct terminal terminal = terminal_for(stdout);
    struct winsize size = {0};
    size_t hidden = 0;

    ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
    int rows = size.ws_row ? size.ws_row : UNKNOWN_ROWS;
    fputs("\033[H", stdout);
    for (int row = 1; *frame || row < rows; row++) {
        size_t length = strcspn(frame, "\n");
        if (row < rows)
            printf("\033[K%.*s\n", (int)length, frame);
        hidden += row >= rows;
        frame += length + (frame[length] == '\n');
    }
    SCOPED char *line = hidden ? format_string("(%zu more lines) %s", hidden, status) : copy_string(status);
    fputs("\033[K", stdout);
    set_style(&terminal, STYLE_BOLD);
    print_clipped(stdout, line, terminal.width - 1);
    set_style(&terminal, STYLE_PLAIN);
    fflush(stdout);
}
