/* Names that are kept beside a profile, so that it can still be read once its binaries have been rebuilt.
 * The file is a merged one without processes. The system's own binaries are left out: they seldom change,
 * and their debug files are slow to read. */
#pragma once

#include "cli/load/model.h"

#define KEPT_NAMES_FILE "hotbin-run.names"

/* For the model of a whole folder, at any detail. A failure is a warning. */
void keep_names(struct model *model);
void keep_names_of_folder(const char *folder);

/* What was kept of exactly this build beside a profile's file, or NULL. */
struct binary *kept_names_find(struct model *model, const struct module *module, const char *profile_file);
