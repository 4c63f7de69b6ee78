#include "cli/output/export/protobuf.h"

#include <string.h>

enum { WIRE_VARINT = 0, WIRE_BYTES = 2, WIRE_BITS = 3 };

void put_varint(message *to, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        PUSH(*to, (uint8_t)(value | 0x80));
    PUSH(*to, (uint8_t)value);
}

void put_number(message *to, unsigned field, uint64_t value)
{
    put_varint(to, field << WIRE_BITS | WIRE_VARINT);
    put_varint(to, value);
}

void put_bytes(message *to, unsigned field, const void *bytes, size_t count)
{
    put_varint(to, field << WIRE_BITS | WIRE_BYTES);
    put_varint(to, count);
    RESERVE(*to, count);
    if (count)
        memcpy(to->items + to->count, bytes, count);
    to->count += count;
}

void put_message(message *to, unsigned field, message *inner)
{
    put_bytes(to, field, inner->items, inner->count);
    free(inner->items);
    *inner = (message){0};
}
