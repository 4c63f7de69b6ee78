#include "cli/symbols/eh_frame.h"

#include <dwarf.h>
#include <string.h>

/* libdw has no call for a function's range, so this reads the one layout that linkers write. */
struct header {
    uint8_t version, frame_encoding, count_encoding, table_encoding;
    uint32_t frame_pointer, count;
};

struct entry {
    int32_t function, description; /* Both relative to the header. */
};

struct description {
    uint32_t length, common_part;
    int32_t function; /* Relative to this field. */
    uint32_t bytes;
};

static bool read_at(const struct eh_frame_table *table, uint64_t address, void *out, size_t bytes)
{
    uint64_t at = address - table->segment_address;

    if (at > table->segment_bytes || bytes > table->segment_bytes - at)
        return false;
    memcpy(out, table->segment + at, bytes);
    return true;
}

struct eh_frame_table eh_frame_table_of(Elf *elf)
{
    struct eh_frame_table table = {0};
    struct header header;
    size_t file_bytes = 0;
    const char *file = elf ? elf_rawfile(elf, &file_bytes) : NULL;
    GElf_Phdr segment;

    for (int i = 0; file && gelf_getphdr(elf, i, &segment); i++)
        if (segment.p_type == PT_GNU_EH_FRAME)
            table.header_address = segment.p_vaddr;
    for (int i = 0; table.header_address && gelf_getphdr(elf, i, &segment); i++)
        if (segment.p_type == PT_LOAD && table.header_address - segment.p_vaddr < segment.p_filesz &&
            segment.p_offset < file_bytes)
            table = (struct eh_frame_table){file + segment.p_offset, segment.p_vaddr,
                                            min_u64(segment.p_filesz, file_bytes - segment.p_offset),
                                            table.header_address, 0};
    if (table.segment && read_at(&table, table.header_address, &header, sizeof header) &&
        header.version == 1 && header.count_encoding == DW_EH_PE_udata4 &&
        header.table_encoding == (DW_EH_PE_datarel | DW_EH_PE_sdata4))
        table.count = header.count;
    return table;
}

bool eh_frame_find(const struct eh_frame_table *table, uint64_t address, uint64_t *function_start,
                   uint64_t *function_bytes)
{
    struct entry entry, best = {0, 0};
    struct description description;

    for (uint32_t low = 0, high = table->count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (!read_at(table, table->header_address + sizeof(struct header) + middle * sizeof entry, &entry,
                     sizeof entry))
            return false;
        if (table->header_address + entry.function <= address) {
            best = entry;
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    uint64_t start = table->header_address + best.function, at = table->header_address + best.description;
    /* The start stands in both places, which proves that the entry has the usual encoding. */
    if (!best.description || !read_at(table, at, &description, sizeof description) ||
        at + offsetof(struct description, function) + description.function != start ||
        address - start >= description.bytes)
        return false;
    *function_start = start;
    *function_bytes = description.bytes;
    return true;
}
