/* The conclusions that a report opens with. docs/findings.md gives the rules. */
#pragma once

#include "cli/findings/rules.h"

enum { MAX_FINDINGS = 5 };

/* By falling time at stake. */
struct findings {
    struct finding items[MAX_FINDINGS];
    size_t count;
};

struct findings findings_of(const struct model *model);
bool has_finding(const struct findings *findings, const char *rule);
void findings_free(struct findings *findings);
