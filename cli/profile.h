/* How a command finds and opens a profile, and what it says when it cannot. */
#pragma once

#include <stdio.h>

#include "cli/load/model.h"

/* The operand, or else the newest profile here. Fails if that is no profile. */
char *choose_profile(const char *operand);

/* Loads the chosen profile. Fails if nothing in it can be read, or passes the filters. */
struct model *load_profile(const char *operand, const struct load_options *options);

/* The first screen of a folder, as `run` ends with it. It also keeps the names. */
void print_first_screen(const char *folder, FILE *stream);
