#include "preload/subjects/mpi/requests.h"

/* Open addressing with removal; an id of 0 marks a free entry. */
static struct {
    struct lock lock;
    struct request *entries;
    size_t mask, count;
    uint64_t last_serial;
} table;

static ALWAYS_INLINE void lock_table(void)
{
    if (UNLIKELY(mpi_process.is_concurrent))
        lock_acquire(&table.lock);
}

static ALWAYS_INLINE void unlock_table(void)
{
    if (UNLIKELY(mpi_process.is_concurrent))
        lock_release(&table.lock);
}

static size_t home_of(handle id)
{
    return (id * 0x9e3779b97f4a7c15ULL >> 32) & table.mask;
}

static ALWAYS_INLINE struct request *probe(handle id)
{
    size_t at = home_of(id);

    while (table.entries[at].id && table.entries[at].id != id)
        at = (at + 1) & table.mask;
    return &table.entries[at];
}

static ALWAYS_INLINE struct request *find(handle id)
{
    struct request *entry = table.count ? probe(id) : NULL;

    return entry && entry->id ? entry : NULL;
}

static bool grow(void)
{
    enum { FIRST_CAPACITY = 64 };
    struct request *old = table.entries;
    size_t capacity = old ? table.mask + 1 : 0, new_capacity = old ? 2 * capacity : FIRST_CAPACITY;
    struct request *entries = pages_map(new_capacity * sizeof *entries);

    if (!entries)
        return false;
    table.entries = entries;
    table.mask = new_capacity - 1;
    for (size_t i = 0; i < capacity; i++)
        if (old[i].id)
            *probe(old[i].id) = old[i];
    pages_unmap(old, capacity * sizeof *old);
    return true;
}

/* Later entries of the same run move up, so that no search stops short of them. */
static ALWAYS_INLINE void remove_entry(struct request *entry)
{
    size_t hole = entry - table.entries;

    for (size_t at = (hole + 1) & table.mask; table.entries[at].id; at = (at + 1) & table.mask) {
        if (((at - home_of(table.entries[at].id)) & table.mask) >= ((at - hole) & table.mask)) {
            table.entries[hole] = table.entries[at];
            hole = at;
        }
    }
    table.entries[hole].id = 0;
    table.count--;
}

void request_add(handle id, enum request_kind kind, struct mpi_site_record *site, struct traffic traffic,
                 int world_rank)
{
    lock_table();
    if (LIKELY(table.count < table.mask / 2) || grow()) {
        struct request *entry = probe(id);
        table.count += !entry->id;
        *entry = (struct request){id, ++table.last_serial, site, traffic, world_rank, kind, false};
    } else {
        mpi_process.record->unseen_transfers++;
    }
    unlock_table();
}

static ALWAYS_INLINE int count_requests(const struct invocation *invocation)
{
    const struct positions *at = &invocation->call->at;

    return !invocation->arguments[at->request] ? 0 : at->length ? int_argument(invocation, at->length) : 1;
}

static handle request_argument(const struct invocation *invocation, int index)
{
    return handle_in_array(invocation->arguments[invocation->call->at.request], index);
}

void requests_start(struct mpi_thread *thread, const struct invocation *invocation,
                    struct mpi_site_record *site)
{
    lock_table();
    for (int i = 0, count = count_requests(invocation); i < count; i++) {
        struct request *request = find(request_argument(invocation, i));
        if (request && request->kind == REQUEST_PERSISTENT_RECEIVE)
            request->site = site;
        if (!request || request->kind != REQUEST_KNOWN_TRAFFIC || site == &uncounted_site)
            continue;
        struct traffic traffic = request->traffic;
        add_count(&site->sent_bytes, traffic.sent_bytes);
        add_count(&site->received_bytes, traffic.received_bytes);
        add_count(&site->sizes[mpi_size_class(max_u64(traffic.sent_bytes, traffic.received_bytes))], 1);
        struct mpi_peer_record *peer = peer_of_world_rank(thread, request->world_rank);
        if (peer) {
            peer->messages++;
            peer->bytes += traffic.sent_bytes;
        }
    }
    unlock_table();
}

static ALWAYS_INLINE void count_arrival(const struct request *request, const void *status)
{
    struct arrival arrival = read_status(status, request->kind != REQUEST_READ);

    if (arrival.is_message)
        count_message(request->site, RECEIVING, arrival.bytes);
}

void request_forget(const struct invocation *invocation)
{
    struct request request = {0};
    union mpi_status status = {0};
    int is_complete = 0;

    lock_table();
    struct request *entry = count_requests(invocation) ? find(request_argument(invocation, 0)) : NULL;
    if (entry && !entry->is_claimed) {
        request = *entry;
        remove_entry(entry);
    }
    unlock_table();
    if (!request.site)
        return;
    if (mpi.Request_get_status(request.id, &is_complete, &status) == 0 && is_complete)
        count_arrival(&request, &status);
    else
        add_count(&mpi_process.record->unseen_transfers, 1);
}

struct completion completion_begin(struct mpi_thread *thread, const struct invocation *invocation)
{
    int count = table.count ? count_requests(invocation) : 0;
    struct request *requests =
        count > 0 ? mpi_scratch(thread, count * (sizeof *requests + sizeof(union mpi_status))) : NULL;
    bool knows_any = false;

    if (!requests)
        return (struct completion){NULL, 0};
    lock_table();
    for (int i = 0; i < count; i++) {
        struct request *entry = find(request_argument(invocation, i));
        requests[i].site = NULL;
        if (entry && entry->site && !entry->is_claimed) {
            /* Not as a whole: a wide read of what was just written in pieces stalls the CPU. */
            requests[i].id = entry->id;
            requests[i].serial = entry->serial;
            requests[i].site = entry->site;
            requests[i].kind = entry->kind;
            entry->is_claimed = mpi_process.is_concurrent;
            knows_any = true;
        }
    }
    unlock_table();
    long *status = &invocation->arguments[invocation->call->at.status];
    if (knows_any && *status == mpi.ignored_status)
        *status = (long)(requests + count);
    return (struct completion){knows_any ? requests : NULL, count};
}

static ALWAYS_INLINE void retire(struct request *request)
{
    lock_table();
    struct request *entry = find(request->id);
    if (entry && entry->serial == request->serial) {
        entry->is_claimed = false;
        if (request->kind == REQUEST_PERSISTENT_RECEIVE)
            entry->site = NULL;
        else
            remove_entry(entry);
    }
    unlock_table();
    request->site = NULL;
}

static void release_pending(struct completion completion)
{
    lock_table();
    for (int i = 0; i < completion.count; i++) {
        struct request *entry = completion.requests[i].site ? find(completion.requests[i].id) : NULL;
        if (entry && entry->serial == completion.requests[i].serial)
            entry->is_claimed = false;
    }
    unlock_table();
}

/* A request that failed is gone too, and its handle may come back as a send's. */
static void retire_failed(struct completion completion, const struct invocation *invocation)
{
    for (int i = 0; i < completion.count; i++)
        if (completion.requests[i].site && request_argument(invocation, i) != completion.requests[i].id)
            retire(&completion.requests[i]);
}

void completion_end(struct completion completion, const struct invocation *invocation, int result)
{
    const struct positions *at = &invocation->call->at;
    const long *arguments = invocation->arguments;
    bool has_results = result == 0 || result == mpi.error_in_status;

    if (has_results && (!at->flag || *(const int *)arguments[at->flag])) {
        /* MPI_UNDEFINED, for "none was active", is negative. */
        int done = at->index_count ? *(const int *)arguments[at->index_count]
                   : at->index     ? 1
                                   : completion.count;
        for (int i = 0; i < done; i++) {
            int index = at->index ? ((const int *)arguments[at->index])[i] : i;
            const char *status = (const char *)arguments[at->status] + i * mpi.status_bytes;
            if (index < 0 || !completion.requests[index].site || (result != 0 && error_in(status) != 0))
                continue;
            count_arrival(&completion.requests[index], status);
            retire(&completion.requests[index]);
        }
    }
    if (UNLIKELY(result != 0))
        retire_failed(completion, invocation);
    if (UNLIKELY(mpi_process.is_concurrent))
        release_pending(completion);
}
