/* Energy for gnuplot: a file of time, joules and watts for each domain, and a script that plots them. */
#pragma once

#include "cli/load/model.h"

/* Makes the folder. Fails if it cannot, or if the profile has no energy. */
void write_gnuplot(const struct model *model, const char *folder);
