/* What the first screen, the page and diff say around the view `categories`. */
#pragma once

#include "cli/model/model.h"

double category_seconds(const struct model *model, unsigned category);

/* What the percentages are of. */
double categories_total_s(const struct model *model);

/* Each is on the heap. The first is like "2.1 s in 2 threads". The others are sentences, or NULL if there is
 * nothing to say: which waits are left out, and what this kind of profile cannot tell. */
char *describe_counted_time(const struct model *model);
char *describe_left_out_time(const struct model *model);
char *describe_category_limits(const struct model *model);
