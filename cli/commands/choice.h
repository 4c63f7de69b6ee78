/* Which function a person means by a name. */
#pragma once

#include "cli/model/model.h"

/* One function of the source. In the model it may be several: copies, pieces and outlined bodies. */
struct choice {
    const char *name, *bare_name, *module;
    bool *is_chosen; /* By the model's function. */
};

enum choosing {
    ONE_BY_ANY_PART,
    ALL_OF_THE_NAME, /* In every module and file. The name may lack its arguments and scope, but no more. */
};

/* Fails with the candidates if there are several, and with a suggestion if none. */
struct choice choose_function(struct model *model, const char *typed, enum choosing how);

/* The one with most time in its own code and the system code that it calls. */
struct choice choose_hottest_function(struct model *model);
