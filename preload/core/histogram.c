#include "preload/core/histogram.h"

#include "common/text.h"
#include "preload/core/output.h"
#include "preload/core/profile_file.h"
#include "preload/sample/thread.h"

/* Entries of `places` have a module and an offset as their key, and count samples in `number`. */
static void gather(struct index *places, struct index *names)
{
    for (const struct block_header *block = store_next_block(NULL); block; block = store_next_block(block)) {
        const struct node_record *nodes = (const void *)(block + 1);
        const char *name = block->kind == BLOCK_MODULE ? ((const struct module_record *)(block + 1))->path
                                                       : (const char *)(block + 1);

        if ((block->kind == BLOCK_MODULE || block->kind == BLOCK_LABEL) && index_reserve(names))
            index_insert(names, (struct index_entry){{block->kind, block->owner}, (void *)name, 0});
        for (size_t i = 0; block->kind == BLOCK_NODES && i < block->used_bytes / sizeof *nodes; i++) {
            struct index_entry *place = index_find(places, nodes[i].module, nodes[i].offset);
            if (place)
                place->number += nodes[i].samples;
            else if (nodes[i].samples && index_reserve(places))
                index_insert(places, (struct index_entry){
                                         {nodes[i].module, nodes[i].offset}, places, nodes[i].samples});
        }
    }
}

/* Shell's sort, since qsort may allocate. It ruins the index, and returns the number of entries. */
static size_t sort_by_count(struct index *places)
{
    struct index_entry *entries = places->entries;
    size_t count = 0;

    for (size_t i = 0; entries && i <= places->mask; i++)
        if (entries[i].record)
            entries[count++] = entries[i];
    for (size_t gap = count; gap > 1;) {
        gap = gap < 5 ? 1 : gap * 5 / 11;
        for (size_t i = gap, at; i < count; i++) {
            struct index_entry moving = entries[i];
            for (at = i; at >= gap && entries[at - gap].number < moving.number; at -= gap)
                entries[at] = entries[at - gap];
            entries[at] = moving;
        }
    }
    return count;
}

static void add_row(struct text *line, const struct index_entry *place, const struct index *names)
{
    uint64_t module = place->key[0], offset = place->key[1];
    const struct index_entry *name = module == MODULE_LABEL ? index_find(names, BLOCK_LABEL, offset)
                                                            : index_find(names, BLOCK_MODULE, module);

    TEXT_ADD(line, name ? name->record : module == MODULE_GENERATED ? "[generated code]" : "[other]");
    for (size_t i = 0; i < line->length; i++)
        if ((unsigned char)line->chars[i] < ' ')
            line->chars[i] = '?';
    TEXT_ADD(line, "\t0x");
    text_add_hex(line, module == MODULE_MARK || module == MODULE_LABEL ? 0 : offset);
    TEXT_ADD(line, "\t");
    text_add_number(line, place->number);
    TEXT_ADD(line, "\n");
}

void histogram_write(void)
{
    struct text path = TEXT(PATH_MAX), line = TEXT(PATH_MAX + 64);
    struct index places = {0}, names = {0};
    struct output output;

    gather(&places, &names);
    TEXT_ADD(&path, profile_stem(), ".txt");
    output_open(&output, path.chars);
    TEXT_ADD(&line, "# One sample per ");
    text_add_number(&line, sampler.record->period);
    TEXT_ADD(&line, sampler.record->event_is_clock ? " ns of " : " of ", sampler.record->event,
             ". 'hotbin report' adds names, stacks, kernel time and losses.\n# module\toffset\tcount\n");
    writer_add(&output.writer, line.chars, line.length);
    for (size_t i = 0, count = sort_by_count(&places); i < count; i++) {
        text_cut(&line, 0);
        add_row(&line, &places.entries[i], &names);
        writer_add(&output.writer, line.chars, line.length);
    }
    output_close(&output, path.chars);
    index_free(&places);
    index_free(&names);
}
