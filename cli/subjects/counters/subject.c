#include "cli/subjects/counters/load.h"

const struct subject counters_subject = {
    .name = "counters",
    .state_bytes = sizeof(struct counted_events),
    .process_state_bytes = sizeof(struct counted_process),
    .begin_process = counts_name_events,
    .add_process = counts_add_process,
    .finish = counts_finish,
    .free = counts_free,
};
