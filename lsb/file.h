/* The file lsb.NAME.rRANK. It holds no descriptor between writes, and R can load it after each.
 * Needs the session's lock. */
#pragma once

#include "lsb/table.h"

/* Brings the file up to date with the table. After the final write, the next one starts a new file. */
void file_write(const struct table *table, bool is_final);
void file_forget(void);

/* Takes back what has been written since the last final write, if anything. */
void file_remove(void);

/* Writes the accumulated format. Over MPI this is collective, and rank 0 writes the file. Otherwise each
 * process writes its own. */
void accumulate(bool over_mpi);
