/* Spends its time on files in the way that its first argument names, or with a second without that fault. It
 * prints how long it took, and how much of that was in files. */
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#ifdef WITH_MPI
#include <mpi.h>
#endif

#include "burn.h"

static char state[8 << 20];
static bool is_cured;

HOT void write_checkpoint(size_t piece_bytes, bool syncs)
{
    int file = open("state.dat", O_WRONLY | O_CREAT, 0644);

    for (size_t at = 0; at < sizeof state; at += piece_bytes)
        if (write(file, state + at, piece_bytes) < 0)
            abort();
    if (syncs)
        fsync(file);
    close(file);
    __asm__ volatile("");
}

HOT void append_rows(void)
{
    for (int row = 0; row < 1000 && !is_cured; row++)
        close(open("rows.dat", O_WRONLY | O_CREAT | O_APPEND, 0644));
    __asm__ volatile("");
}

#ifdef WITH_MPI
HOT void write_together(int rank)
{
    MPI_File file;

    MPI_File_open(MPI_COMM_WORLD, "together.dat", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
    MPI_File_write_at_all(file, (MPI_Offset)(rank * sizeof state), state, sizeof state, MPI_BYTE,
                          MPI_STATUS_IGNORE);
    MPI_File_close(&file);
    __asm__ volatile("");
}
#endif

static void use_files(const char *mode, int rank)
{
    if (strcmp(mode, "small") == 0)
        write_checkpoint(is_cured ? sizeof state : 128, false);
    if (strcmp(mode, "large") == 0 && !is_cured && rank == 0)
        for (int copy = 0; copy < 5; copy++)
            write_checkpoint(sizeof state, true);
    if (strcmp(mode, "opens") == 0)
        append_rows();
#ifdef WITH_MPI
    if (strcmp(mode, "together") == 0)
        write_together(rank);
    MPI_Barrier(MPI_COMM_WORLD);
#endif
}

int main(int count, char **words)
{
    double files_s = 0;
    int rank = 0;

    is_cured = count > 2;
#ifdef WITH_MPI
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
#endif
    double began_s = clock_seconds(CLOCK_MONOTONIC);
    for (int step = 0; step < 5; step++) {
        BURN(0.02);
        files_s -= clock_seconds(CLOCK_MONOTONIC);
        use_files(words[1], rank);
        files_s += clock_seconds(CLOCK_MONOTONIC);
    }
    if (rank == 0)
        printf("%f %f\n", clock_seconds(CLOCK_MONOTONIC) - began_s, files_s);
#ifdef WITH_MPI
    MPI_Finalize();
#endif
    return 0;
}
