/* The commands. Each takes the words after its name, and returns the exit status. */
#pragma once

#include <stdio.h>

#include "cli/model/model.h"

int run_main(char **words);
int report_main(char **words);
int diff_main(char **words);
int scaling_main(char **words);
int annotate_main(char **words);
int export_main(char **words);
int experiment_main(char **words);
int calibrate_main(char **words);
int merge_main(char **words);
int collect_main(char **words);
int doctor_main(char **words);

/* Brings this host's ended processes to their final form in the folder. Returns how many files moved. */
size_t collect_folder(const char *folder);
