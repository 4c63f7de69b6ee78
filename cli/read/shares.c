#include "cli/read/shares.h"

#include <inttypes.h>
#include <string.h>

#include "cli/base/numbers.h"

void shares_read(share_list *shares, const struct image *file)
{
    FOR_EACH (block, file->blocks) {
        struct share_record share;
        if (block->kind != BLOCK_SHARE)
            continue;
        block_read(block, 0, &share, sizeof share);
        if (share.share < share.share_count)
            PUSH(*shares, share);
    }
}

static int compare_shares(const void *left, const void *right)
{
    const struct share_record *a = left, *b = right;

    return a->source_id != b->source_id       ? COMPARE(a->source_id, b->source_id)
           : a->share_count != b->share_count ? COMPARE(a->share_count, b->share_count)
           : a->share != b->share             ? COMPARE(a->share, b->share)
                                              : COMPARE(a->part, b->part);
}

/* The records are those of one merge, in order. Returns NULL if it is whole. */
static char *describe_gap(const struct share_record *at, const struct share_record *end)
{
    uint32_t share_count = at->share_count, whole = 0, next_part = 0;
    char *first_missing = NULL;

    for (uint32_t share = 0; at < end; at++) {
        if (!first_missing && (at->share > share || (at->share == share && at->part > next_part)))
            first_missing = format_string("merged.%u.%u" FILE_SUFFIX, share, next_part);
        if (at->share > share) {
            share = at->share;
            next_part = 0;
        }
        if (at->share < share || at->part != next_part)
            continue;
        whole += at->is_last_part != 0;
        share += at->is_last_part != 0;
        next_part = at->is_last_part ? 0 : next_part + 1;
    }
    SCOPED char *name =
        first_missing ? first_missing : format_string("merged.%u.%u" FILE_SUFFIX, whole, next_part);
    if (whole == share_count)
        return NULL;
    return format_string("This merged profile is incomplete: %u of its %u share%s %s missing or unfinished, "
                         "starting with %s, so processes are missing. Merge the original again.",
                         share_count - whole, share_count, plural(share_count, "s"),
                         share_count - whole == 1 ? "is" : "are", name);
}

string_list shares_find_faults(share_list *shares)
{
    string_list faults = {0};
    uint64_t unreadable = 0;
    bool repeats = false;

    SORT(*shares, compare_shares);
    for (size_t first = 0, i = 0; i < shares->count; i++) {
        const struct share_record *share = &shares->items[i],
                                  *next = i + 1 < shares->count ? share + 1 : NULL;
        unreadable += share->unreadable_files;
        repeats |= next && next->source_id == share->source_id &&
                   (!is_same_merge(share, next) || compare_shares(share, next) == 0);
        if (next && is_same_merge(share, next))
            continue;
        char *gap = describe_gap(&shares->items[first], share + 1);
        if (gap)
            PUSH(faults, gap);
        first = i + 1;
    }
    if (repeats)
        PUSH(faults,
             copy_string("This profile mixes files from two merges of one run, so processes may count "
                         "twice. Merge the original again, into a new folder."));
    if (unreadable)
        PUSH(faults, format_string("This merged profile is incomplete: %" PRIu64
                                   " file%s of the original could not be read.",
                                   unreadable, plural(unreadable, "s")));
    return faults;
}
