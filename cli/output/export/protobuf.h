/* Writing protocol buffers: whole numbers and fields of bytes, which is all that pprof's schema has. */
#pragma once

#include "cli/base/memory.h"

typedef VECTOR(uint8_t) message;

/* One item of a packed list. */
void put_varint(message *to, uint64_t value);

void put_number(message *to, unsigned field, uint64_t value);
void put_bytes(message *to, unsigned field, const void *bytes, size_t count);

/* Adds a message or a packed list, and frees it. */
void put_message(message *to, unsigned field, message *inner);
