/* usage: lsb record|empty|write|clock|printf. Prints the nanoseconds of one LSB_Rec, of one empty epoch,
 * or of writing one record; or those of the peers: a clock read, and a row by fprintf. */
#include <liblsb.h>
#include <stdio.h>
#include <string.h>

#include "burn.h"

enum { RECORDS = 200000 };

static double ns_each_since(double start_s)
{
    return (clock_seconds(CLOCK_MONOTONIC) - start_s) * 1e9 / RECORDS;
}

static double read_clock(void)
{
    double start_s = clock_seconds(CLOCK_MONOTONIC);

    for (int i = 0; i < RECORDS; i++)
        clock_seconds(CLOCK_MONOTONIC);
    return ns_each_since(start_s);
}

static double print_rows(void)
{
    double start_s = clock_seconds(CLOCK_MONOTONIC);
    FILE *file = fopen("printed", "w");

    for (int i = 0; i < RECORDS; i++)
        fprintf(file, "%5d %3d %8.3f %9.3f\n", 1024, 1, i % 100 * 1e-3, i % 300 * 1e-3);
    fclose(file);
    remove("printed");
    return ns_each_since(start_s);
}

static double use_library(const char *figure)
{
    double empty_us;

    LSB_Init("bench", 0);
    LSB_Set_Rparam_int("size", 1024);
    double start_s = clock_seconds(CLOCK_MONOTONIC);
    for (int i = 0; i < RECORDS; i++)
        LSB_Rec(1);
    double record_ns = ns_each_since(start_s);
    LSB_Fold(1, LSB_MEDIAN, &empty_us);
    start_s = clock_seconds(CLOCK_MONOTONIC);
    LSB_Finalize();
    double write_ns = ns_each_since(start_s);
    remove("lsb.bench.r0");
    return strcmp(figure, "record") == 0  ? record_ns
           : strcmp(figure, "empty") == 0 ? empty_us * 1e3
                                          : write_ns;
}

int main(int argc, char **argv)
{
    const char *figure = argv[argc - 1];

    printf("%f\n", strcmp(figure, "clock") == 0    ? read_clock()
                   : strcmp(figure, "printf") == 0 ? print_rows()
                                                   : use_library(figure));
    return 0;
}
