/* A study as one HTML file that needs nothing else. */
#pragma once

#include <stdio.h>

#include "cli/commands/scaling/study.h"

void render_study_page(const struct study *study, FILE *stream);
