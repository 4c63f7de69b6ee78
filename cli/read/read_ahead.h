/* Reads and checks files on several threads, which hides a network file system's latency, and hands
 * them over in order. Only a bounded amount is in memory at once. */
#pragma once

#include "cli/read/image.h"

typedef void image_visitor(const char *path, const struct image *image, void *argument);

/* `activity` is for the line of progress. */
void read_images(char *const *paths, size_t count, const char *activity, image_visitor *visit,
                 void *argument);
