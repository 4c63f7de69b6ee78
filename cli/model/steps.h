/* The steps of a model: what is selected of each MPI world. census.h says which process is in which. */
#pragma once

#include "cli/model/model.h"

/* Once the processes' times and endings are known. */
void steps_finish(struct model *model);

/* A rank's number then means nothing without its step's, and no figure may compare or add up ranks. */
static inline bool has_several_steps(const struct model *model)
{
    return model->steps.count > 1;
}

/* The step of --step, or NULL. */
static inline const struct step *chosen_step(const struct model *model)
{
    return model->options.step && model->steps.count ? model->steps.items : NULL;
}

/* NULL if the model has nothing of it. */
const struct step *find_step(const struct model *model, uint32_t number);

static inline double step_wall_s(const struct step *step)
{
    return seconds(step->end_unix_ns - step->start_unix_ns);
}

#define FOR_EACH_PROCESS_OF(process, step) \
    FOR_EACH (entry_, (step)->processes) \
        for (struct process *process = *entry_; process; process = NULL)

typedef VECTOR(const struct step *) step_list;

/* At most that many, the longest first. */
step_list longest_steps(const struct model *model, size_t most);

/* The time in which at least one step ran. */
double time_in_steps_s(const struct model *model);

/* "Step 2: " if the model has several, and else "". */
char *step_prefix(const struct model *model, uint32_t number);

/* "rank 3", or "rank 3 of step 2". */
char *describe_rank(const struct model *model, const struct process *process);
