#include "cli/symbols/outlined.h"

#include <string.h>

/* x86-64 has two ways: "lea rel32(%rip), reg", and in a program at a fixed address "mov $imm32, reg". */
static void scan_x86_code(const uint8_t *code, size_t bytes, uint64_t address, bool is_fixed,
                          struct map *users)
{
    enum { LEA = 0x8d, RIP_RELATIVE = 0x05, MODE_MASK = 0xc7, MOV_IMMEDIATE = 0xb8 };

    for (size_t at = 2; at + sizeof(int32_t) <= bytes; at++) {
        bool is_lea = code[at - 2] == LEA && (code[at - 1] & MODE_MASK) == RIP_RELATIVE;
        int32_t operand;
        if (!is_lea && !(is_fixed && (code[at - 1] & ~7) == MOV_IMMEDIATE))
            continue;
        memcpy(&operand, code + at, sizeof operand);
        uint64_t target = (is_lea ? address + at + sizeof operand : 0) + operand;
        if (map_find(users, target, 0) == 0)
            *map_slot(users, target, 0) = address + at;
    }
}

/* aarch64 has "adrp reg, page", and some time later "add reg, reg, offset". */
static void scan_aarch64_code(const uint8_t *code, size_t bytes, uint64_t address, struct map *users)
{
    const uint32_t adrp_mask = 0x9f000000, adrp = 0x90000000, add_mask = 0xffc00000, add = 0x91000000;
    uint64_t pages[32] = {0};
    uint32_t word;

    for (size_t at = -address % sizeof word; at + sizeof word <= bytes; at += sizeof word) {
        memcpy(&word, code + at, sizeof word);
        uint32_t distance = (word >> 5 & 0x7ffff) << 2 | (word >> 29 & 3), sign = 1 << 20;
        if ((word & adrp_mask) == adrp)
            pages[word % 32] = (((address + at) >> 12) + (distance ^ sign) - sign) << 12;
        uint64_t target = pages[(word >> 5) % 32] + (word >> 10 & 0xfff);
        if ((word & add_mask) == add && map_find(users, target, 0) == 0)
            *map_slot(users, target, 0) = address + at;
    }
}

void find_users_of(Elf *elf, struct map *users)
{
    size_t file_bytes = 0;
    const uint8_t *file = elf ? (const uint8_t *)elf_rawfile(elf, &file_bytes) : NULL;
    GElf_Ehdr header;
    GElf_Phdr segment;

    if (!file || !gelf_getehdr(elf, &header))
        return;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
        if (segment.p_type != PT_LOAD || !(segment.p_flags & PF_X) || segment.p_offset >= file_bytes)
            continue;
        const uint8_t *code = file + segment.p_offset;
        size_t bytes = min_u64(segment.p_filesz, file_bytes - segment.p_offset);
        if (header.e_machine == EM_X86_64)
            scan_x86_code(code, bytes, segment.p_vaddr, header.e_type == ET_EXEC, users);
        else if (header.e_machine == EM_AARCH64)
            scan_aarch64_code(code, bytes, segment.p_vaddr, users);
    }
}
