#include "preload/private/heap.h"

#include <string.h>

#include "preload/sample/system.h"

/* Blocks come in powers of two and are reused, never returned: every thread asks for the same sizes. */
enum { SMALLEST_CLASS = 5, CLASS_COUNT = 31, BLOCK_MAGIC = 0x68656170 };
#define ARENA_BYTES (256 * KIB)

struct block {
    struct block *next_free;
    uint32_t magic;
    uint16_t size_class;
    bool is_untouched;
};

static struct {
    struct block *free_lists[CLASS_COUNT];
    char *arena;
    size_t arena_bytes;
} heap;

static struct block *carve(unsigned size_class)
{
    size_t bytes = (size_t)1 << size_class;
    struct block *block;

    if (bytes > ARENA_BYTES / 4) {
        block = pages_map(bytes);
    } else {
        if (bytes > heap.arena_bytes) {
            heap.arena = pages_map(ARENA_BYTES);
            heap.arena_bytes = heap.arena ? ARENA_BYTES : 0;
        }
        block = (struct block *)heap.arena;
        heap.arena += block ? bytes : 0;
        heap.arena_bytes -= block ? bytes : 0;
    }
    if (block)
        *block = (struct block){NULL, BLOCK_MAGIC, size_class, true};
    return block;
}

void *private_malloc(size_t bytes)
{
    unsigned size_class = SMALLEST_CLASS;

    while (size_class < CLASS_COUNT && ((size_t)1 << size_class) - sizeof(struct block) < bytes)
        size_class++;
    if (size_class == CLASS_COUNT)
        return NULL;
    struct block *block = heap.free_lists[size_class];
    if (block)
        heap.free_lists[size_class] = block->next_free;
    else
        block = carve(size_class);
    return block ? block + 1 : NULL;
}

void *private_calloc(size_t count, size_t bytes)
{
    struct block *content = __builtin_mul_overflow(count, bytes, &bytes) ? NULL : private_malloc(bytes);

    return content && !content[-1].is_untouched ? memset(content, 0, bytes) : content;
}

void *private_realloc(void *block, size_t bytes)
{
    size_t room = block ? ((size_t)1 << ((struct block *)block)[-1].size_class) - sizeof(struct block) : 0;

    if (block && bytes <= room)
        return block;
    void *larger = private_malloc(bytes);
    if (larger && block) {
        memcpy(larger, block, room);
        private_free(block);
    }
    return larger;
}

void private_free(void *block)
{
    struct block *header = block ? (struct block *)block - 1 : NULL;

    /* Aligned blocks come from the private libc's own heap. */
    if (!header || header->magic != BLOCK_MAGIC)
        return;
    header->is_untouched = false;
    header->next_free = heap.free_lists[header->size_class];
    heap.free_lists[header->size_class] = header;
}
