/* Loads what each thread counted at its call sites, and sums it by site and by call. */
#pragma once

#include "cli/subjects/mpi/model.h"

/* For a file that has a BLOCK_MPI. It also sets the process's times in MPI and its open call. */
void add_mpi_sites(struct file_process *file);
void finish_mpi_sites(struct model *model);
void free_mpi_sites(struct mpi_model *mpi);

/* All but the polls of a thread that was waiting anyway. */
uint64_t count_costly_calls(const struct model *model);
void mpi_add_overhead(const struct model *model, struct cost_tally *tally);

/* Such as "solve (main.c:12)". */
char *describe_site(const struct mpi_totals *site);
