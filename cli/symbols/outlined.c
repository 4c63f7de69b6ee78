#include "cli/symbols/outlined.h"

#include <string.h>

/* x86-64 has two ways: "lea rel32(%rip), reg", and in a program at a fixed address "mov $imm32, reg". */
static void scan_code(const uint8_t *code, size_t bytes, uint64_t address, bool is_fixed, struct map *users)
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

void find_users_of(Elf *elf, struct map *users)
{
    size_t file_bytes = 0;
    const uint8_t *file = elf ? (const uint8_t *)elf_rawfile(elf, &file_bytes) : NULL;
    GElf_Ehdr header;
    GElf_Phdr segment;

    if (!file || !gelf_getehdr(elf, &header) || header.e_machine != EM_X86_64)
        return;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
        if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) && segment.p_offset < file_bytes)
            scan_code(file + segment.p_offset, min_u64(segment.p_filesz, file_bytes - segment.p_offset),
                      segment.p_vaddr, header.e_type == ET_EXEC, users);
}
