/* The heap of our private libraries. Their own libc would give each thread an arena and never learn
 * that it has ended; the host's heap is the host's. Callers hold the set-up lock. */
#pragma once

#include <stddef.h>

void *private_malloc(size_t bytes);
void *private_calloc(size_t count, size_t bytes);
void *private_realloc(void *block, size_t bytes);
void private_free(void *block);
