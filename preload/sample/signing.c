#include "preload/sample/signing.h"

enum { NEGATE_RA_STATE = 0x2d, KIND_MASK = 0xc0, KIND_OFFSET = 0x80, MORE_DIGITS = 0x80 };

/* By DWARF's opcode. A digit is so many bytes, n a number of variable length, and b a block with its length.
 */
static const char operands[][3] = {
    [0x02] = "1",  [0x03] = "2",  [0x04] = "4",  [0x05] = "nn", [0x06] = "n",  [0x07] = "n",  [0x08] = "n",
    [0x09] = "nn", [0x0c] = "nn", [0x0d] = "n",  [0x0e] = "n",  [0x0f] = "b",  [0x10] = "nb", [0x11] = "nn",
    [0x12] = "nn", [0x13] = "n",  [0x14] = "nn", [0x15] = "nn", [0x16] = "nb", [0x2e] = "n",  [0x2f] = "nn",
};

static uint8_t byte_at(uintptr_t address)
{
    return *(const uint8_t *)address;
}

static uintptr_t skip_instruction(uintptr_t at, uintptr_t end)
{
    uint8_t opcode = byte_at(at++);
    const char *operand = opcode < COUNT_OF(operands)           ? operands[opcode]
                          : (opcode & KIND_MASK) == KIND_OFFSET ? "n"
                                                                : "";

    for (; *operand; operand++) {
        uint64_t number = 0;
        bool has_more = *operand == 'n' || *operand == 'b';
        at += has_more ? 0 : *operand - '0';
        for (unsigned shift = 0; has_more && at < end; shift += 7, at++) {
            number |= (uint64_t)(byte_at(at) & ~MORE_DIGITS) << shift % 64;
            has_more = byte_at(at) & MORE_DIGITS;
        }
        at += *operand == 'b' ? min_u64(number, excess_u64(end, at)) : 0;
    }
    return at;
}

uint64_t without_signing_marks(struct frame_program *program, uintptr_t address, uint64_t word)
{
    if (address + sizeof word <= program->start || address >= program->end)
        return word;
    for (uintptr_t at = program->next <= address ? program->next : program->start;
         at < min_u64(address + sizeof word, program->end); at = skip_instruction(at, program->end)) {
        if (at <= address)
            program->next = at;
        /* A zero is the instruction that does nothing. */
        if (at >= address && byte_at(at) == NEGATE_RA_STATE)
            word &= ~(0xffULL << (at - address) * 8);
    }
    return word;
}
