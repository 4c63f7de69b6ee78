/* Whether a merged profile has all its pieces: every part of every share, once. */
#pragma once

#include "cli/read/image.h"

typedef VECTOR(struct share_record) share_list;

/* Adds the file's own record, and then those of the merged files that went into it. */
void shares_read(share_list *shares, const struct image *file);

static inline bool is_same_merge(const struct share_record *a, const struct share_record *b)
{
    return a->source_id == b->source_id && a->share_count == b->share_count;
}

/* A sentence for each thing that is missing or there twice. Sorts the list. */
string_list shares_find_faults(share_list *shares);
