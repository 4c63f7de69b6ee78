/* Reads a file of /proc or /sys while the host runs. Takes the set-up lock. */
#pragma once

#include <stddef.h>

/* The text is terminated, and empty if the file cannot be read. */
void read_small_file(const char *path, char *text, size_t bytes);
