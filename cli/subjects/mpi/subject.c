#include "cli/subjects/mpi/load.h"

const struct subject mpi_subject = {
    .name = "mpi",
    .state_bytes = sizeof(struct mpi_model),
    .process_state_bytes = sizeof(struct mpi_process),
    .add_process = mpi_model_add,
    .finish = mpi_model_finish,
    .add_overhead = mpi_add_overhead,
    .free = mpi_model_free,
};
