/* Reads a file of /proc or /sys without stdio, and without the host seeing our descriptor. */
#pragma once

#include <stddef.h>

/* Returns the length. The text ends in a zero byte, and is empty if the file cannot be read. */
size_t read_small_file(const char *path, char *text, size_t bytes);

/* For a caller that holds the set-up lock, or is the only thread. The other takes it. */
size_t read_small_file_locked(const char *path, char *text, size_t bytes);
