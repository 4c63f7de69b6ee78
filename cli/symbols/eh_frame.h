/* The ranges of functions, from the unwind tables that even a stripped file keeps. */
#pragma once

#include <gelf.h>

#include "common/basics.h"

struct eh_frame_table {
    const char *segment; /* The file's bytes around the table. */
    uint64_t segment_address, segment_bytes;
    uint64_t header_address;
    uint32_t count;
};

struct eh_frame_table eh_frame_table_of(Elf *elf);
bool eh_frame_find(const struct eh_frame_table *table, uint64_t address, uint64_t *function_start,
                   uint64_t *function_bytes);
