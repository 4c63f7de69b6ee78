#include "preload/subjects/io/counts.h"

static uint32_t record_count;

void io_records_forget(void)
{
    record_count = 0;
}

/* The index holds a site's label too, under a key that no record has. */
static uint32_t label_of(struct io_thread *self, const struct io_site *site)
{
    const struct index_entry *known = index_find(&self->index, site->place, 0);

    if (known)
        return known->number;
    uint32_t label = site->name ? label_add(site->name) : python_frame_label(&site->script);
    if (index_reserve(&self->index))
        index_insert(&self->index, (struct index_entry){{site->place, 0}, self, label});
    return label;
}

static struct io_call_record *find_or_add(struct sampled_thread *thread, const struct io_site *site,
                                          struct io_outcome outcome)
{
    struct io_thread *self = states_of(thread)->io;
    const struct index_entry *known = index_find(&self->index, site->place, io_record_key(site, &outcome));

    if (!known && record_count >= MAX_IO_RECORDS && outcome.file >= FIRST_IO_FILE) {
        outcome.file = IO_FILE_UNNAMED;
        known = index_find(&self->index, site->place, io_record_key(site, &outcome));
    }
    if (known)
        return known->record;
    bool is_label = site->module == MODULE_LABEL, moves_data = outcome.direction != IO_NO_DATA;
    const struct io_call_record draft = {.module = site->module,
                                         .script_line = is_label && !site->name ? site->script.line : 0,
                                         .offset = is_label ? label_of(self, site) : site->place,
                                         .file = outcome.file,
                                         .mpi_call = site->mpi_call,
                                         .call = outcome.call,
                                         .direction = outcome.direction};
    struct io_call_record *record =
        index_reserve(&self->index)
            ? record_list_add(moves_data ? &self->transfers : &self->other_calls, BLOCK_IO_CALLS,
                              thread->tree.owner, &draft,
                              moves_data ? sizeof draft : offsetof(struct io_call_record, bytes))
            : NULL;
    if (record) {
        __atomic_add_fetch(&record_count, 1, __ATOMIC_RELAXED);
        index_insert(&self->index,
                     (struct index_entry){{site->place, io_record_key(site, &outcome)}, record});
    }
    return record;
}

struct search {
    struct sampled_thread *thread;
    const struct io_site *site;
    const struct io_outcome *outcome;
    struct io_call_record *record;
};

static void search_aside(void *argument)
{
    struct search *search = argument;
    struct io_thread *self = states_of(search->thread)->io;
    uint64_t place = search->site->place, key = io_record_key(search->site, search->outcome);

    if (self->is_ready && (search->record = find_or_add(search->thread, search->site, *search->outcome)))
        *io_recent_record(self, place, key) = (struct recent_record){{place, key}, search->record};
}

struct io_call_record *io_record_find_slowly(struct sampled_thread *thread, const struct io_site *site,
                                             const struct io_outcome *outcome)
{
    struct search search = {thread, site, outcome};

    io_run_aside(thread, search_aside, &search);
    return search.record;
}
