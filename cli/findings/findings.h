/* The conclusions that a report opens with. docs/findings.md gives the rules. */
#pragma once

#include "cli/model/model.h"

enum { MAX_FINDINGS = 5 };

struct finding {
    const char *rule;
    double at_stake_s; /* The wall time that could be saved; NAN where that is not known. */
    char *sentence, *evidence;
    char *command; /* As a shell reads it. */
};

/* By falling time at stake. */
struct findings {
    struct finding items[MAX_FINDINGS];
    size_t count;
};

struct findings findings_of(const struct model *model);
bool has_finding(const struct findings *findings, const char *rule);
void findings_free(struct findings *findings);

char *describe_too_few_samples(const struct model *model);
