/* The report as one HTML file that needs nothing else. */
#pragma once

#include <stdio.h>

#include "cli/model/model.h"

/* The model must have been loaded with its charges and its trace. */
void render_html(const struct model *model, FILE *stream);
