#include "cli/subjects/energy/load.h"

const struct subject energy_subject = {
    .name = "energy",
    .state_bytes = sizeof(struct energy_model),
    .claim_file = energy_model_add,
    .finish = energy_model_finish,
    .finishes_last = true,
    .free = energy_model_free,
};
