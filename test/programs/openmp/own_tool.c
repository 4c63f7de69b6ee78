/* A user's OMPT tool, which prints a line for each parallel region. */
#include <stdio.h>

static void on_parallel_begin(void)
{
    puts("the user's tool saw a region");
}

static int initialise(void *(*look_up)(const char *))
{
    enum { PARALLEL_BEGIN = 3 };

    ((int (*)(int, void *))look_up("ompt_set_callback"))(PARALLEL_BEGIN, on_parallel_begin);
    return 1;
}

static void finalise(void)
{
}

void *ompt_start_tool(void)
{
    static void *tool[3] = {initialise, finalise};

    return tool;
}
