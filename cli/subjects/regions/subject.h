/* What the files of this folder give to the subject's row. */
#pragma once

#include "cli/subjects/regions/load.h"
#include "cli/views/views.h"

extern const struct view region_views[];
