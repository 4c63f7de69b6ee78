/* The OpenMP trace as a GraphML graph of regions, implicit tasks and barriers. */
#pragma once

#include <stdio.h>

#include "cli/load/model.h"

void render_graphml(const struct model *model, FILE *stream);
