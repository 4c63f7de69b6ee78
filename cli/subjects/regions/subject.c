#include "cli/subjects/regions/load.h"

const struct subject regions_subject = {
    .name = "regions",
    .state_bytes = sizeof(struct region_model),
    .add_process = region_model_add,
    .finish = region_model_finish,
    .add_overhead = region_add_overhead,
    .free = region_model_free,
};
