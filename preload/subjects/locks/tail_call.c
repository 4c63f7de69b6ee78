#include "preload/subjects/locks/tail_call.h"

static bool read_bytes(uintptr_t address, void *bytes, size_t count)
{
    if (!address_is_in_module(address) || !page_is_readable(address) ||
        !page_is_readable(address + count - 1))
        return false;
    __builtin_memcpy(bytes, (const void *)address, count);
    return true;
}

static uintptr_t read_pointer(uintptr_t address)
{
    uintptr_t pointer;

    return read_bytes(address, &pointer, sizeof pointer) ? pointer : 0;
}

/* The first of each pair gives where a call leads, and the second where a function does that is only a jump,
 * as the linker's stubs are. Both give 0 for anything else. */
#ifdef __x86_64__
static uintptr_t relative_to(uintptr_t end, const uint8_t *bytes)
{
    int32_t distance;

    __builtin_memcpy(&distance, bytes, sizeof distance);
    return end + distance;
}

static uintptr_t call_target(uintptr_t return_address)
{
    uint8_t code[6];

    if (!read_bytes(return_address - sizeof code, code, sizeof code))
        return 0;
    uintptr_t operand = relative_to(return_address, code + 2);
    return code[1] == 0xe8 ? operand : code[0] == 0xff && code[1] == 0x15 ? read_pointer(operand) : 0;
}

static uintptr_t jump_target(uintptr_t function)
{
    const uint8_t endbr64[] = {0xf3, 0x0f, 0x1e, 0xfa}, bnd = 0xf2;
    uint8_t code[11];

    if (!read_bytes(function, code, sizeof code))
        return 0;
    size_t at = __builtin_memcmp(code, endbr64, sizeof endbr64) == 0 ? sizeof endbr64 : 0;
    at += code[at] == bnd;
    if (code[at] == 0xe9)
        return relative_to(function + at + 5, code + at + 1);
    return code[at] == 0xff && code[at + 1] == 0x25
               ? read_pointer(relative_to(function + at + 6, code + at + 2))
               : 0;
}
#else
static intptr_t signed_bits(uint32_t value, int bits)
{
    return (int32_t)(value << (32 - bits)) >> (32 - bits);
}

static uintptr_t call_target(uintptr_t return_address)
{
    const uint32_t bl = 0x25;
    uint32_t code;

    return read_bytes(return_address - 4, &code, sizeof code) && code >> 26 == bl
               ? return_address - 4 + 4 * signed_bits(code, 26)
               : 0;
}

static uintptr_t jump_target(uintptr_t function)
{
    const uint32_t bti_c = 0xd503245f, b = 0x05, adrp_x16 = 0x90000010, ldr_x17_from_x16 = 0xf9400211;
    uint32_t words[3];

    if (!read_bytes(function, words, sizeof words))
        return 0;
    const uint32_t *code = words + (words[0] == bti_c);
    uintptr_t at = function + 4 * (code - words);
    if (code[0] >> 26 == b)
        return at + 4 * signed_bits(code[0], 26);
    if ((code[0] & 0x9f00001f) != adrp_x16 || (code[1] & 0xffc003ff) != ldr_x17_from_x16)
        return 0;
    intptr_t pages = signed_bits((code[0] >> 3 & 0x1ffffc) | (code[0] >> 29 & 3), 21);
    return read_pointer((at & ~(uintptr_t)0xfff) + pages * 4096 + (uintptr_t)(code[1] >> 10 & 0xfff) * 8);
}
#endif

struct tail_call tail_call_before(uintptr_t return_address)
{
    const int max_jumps = 4;
    uintptr_t callee = call_target(return_address), further;
    struct loaded_module module;

    for (int jumps = 0; callee && jumps < max_jumps && (further = jump_target(callee)); jumps++)
        callee = further;
    if (!callee || !module_find(callee, &module))
        return (struct tail_call){.is_indirect = true};
    return (struct tail_call){.callee = module.role == ROLE_HOTBIN ? 0 : callee};
}
