#include "cli/subjects/openmp/load.h"

const struct subject openmp_subject = {
    .name = "openmp",
    .state_bytes = sizeof(struct openmp_model),
    .add_process = openmp_model_add,
    .finish = openmp_model_finish,
    .add_overhead = openmp_add_overhead,
    .free = openmp_model_free,
};
