#include "cli/model/model.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "common/text.h"

void model_note(struct model *model, enum note_level level, const char *format, ...)
{
    char sentence[2 * KIB];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(sentence, sizeof sentence, format, arguments);
    va_end(arguments);
    const char *kept = intern(&model->strings, sentence);
    uint32_t *slot = map_slot(&model->note_index, (uintptr_t)kept, 0);
    if (*slot == NOT_FOUND)
        *slot = PUSH(model->notes, {level, kept});
}

uint32_t add_file_module(struct model *model, const struct block *block)
{
    struct module_record record;

    block_read(block, 0, &record, sizeof record);
    record.build_id_bytes = min_u64(record.build_id_bytes, sizeof record.build_id);
    const char *path = intern_and_free(
        &model->strings, copy_bytes_as_string(block->data + sizeof record, block->bytes - sizeof record));
    uint32_t *slot = map_slot(&model->module_index, (uintptr_t)path, hash_build(&record));
    if (*slot == NOT_FOUND)
        *slot =
            PUSH(model->modules, {MODULE_IS_FILE, path, base_name(path),
                                  .identity = memcpy(allocate(1, sizeof record), &record, sizeof record)});
    return *slot;
}
