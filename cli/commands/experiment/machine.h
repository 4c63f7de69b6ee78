/* The description of this machine that is kept with the results. */
#pragma once

#include "cli/views/table.h"

enum { FACT_KEY, FACT_VALUE, FACT_MUST_HOLD };

/* Rows of a key, a value that is empty if unknown, and whether runs may be mixed only while it holds. */
struct table describe_machine(void);
