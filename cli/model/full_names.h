/* GCC's debug information gives an inlined static C++ function only its bare name, so the model has "helper"
 * beside "physics::helper(double)". This finds out which of them are one function. */
#pragma once

#include "cli/model/model.h"

/* For each of the model's functions, its twin's full name if it has exactly one, and else its own. The array
 * is on the heap, and new names go into `strings`. */
const char **find_full_names(const struct model *model, struct string_pool *strings);
