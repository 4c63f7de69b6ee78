/* Counts the bytes of a call that has succeeded. These are inline, since every message passes through them.
 * Not for signal handlers. */
#pragma once

#include "preload/subjects/mpi/requests.h"

static inline bool has_peer(const struct invocation *invocation, enum side side)
{
    unsigned position = invocation->call->at.peer[side];

    return !position || int_argument(invocation, position) != mpi.null_rank;
}

static inline struct mpi_peer_record *destination_of(struct mpi_thread *thread,
                                                     const struct invocation *invocation)
{
    const struct positions *at = &invocation->call->at;

    return peer_find(thread, handle_argument(invocation, at->communicator),
                     int_argument(invocation, at->peer[SENDING]));
}

static inline handle new_request(const struct invocation *invocation)
{
    return handle_in_array(invocation->arguments[invocation->call->at.request], 0);
}

/* Returns the transfer, or nothing if the call only started it. */
static ALWAYS_INLINE struct transfer follow(const struct invocation *invocation, struct mpi_site_record *site,
                                            unsigned kinds, struct traffic traffic)
{
    if (!invocation->call->at.request)
        return (struct transfer){larger_side(traffic), kinds};
    if (UNLIKELY(larger_side(traffic) >= MPI_LARGE_BYTES || kinds == MPI_WITH_FILE))
        request_add_known(new_request(invocation), site, kinds, traffic, -1);
    return NO_TRANSFER;
}

static ALWAYS_INLINE struct transfer
count_send(struct mpi_thread *thread, const struct invocation *invocation, struct mpi_site_record *site)
{
    if (!has_peer(invocation, SENDING) || UNLIKELY(site == &uncounted_site))
        return NO_TRANSFER;
    uint64_t bytes = buffer_bytes(invocation, SENDING);
    struct mpi_peer_record *peer = destination_of(thread, invocation);
    count_message(site, SENDING, bytes);
    if (LIKELY(peer)) {
        peer->messages++;
        peer->bytes += bytes;
    }
    return follow(invocation, site, MPI_SENDS, (struct traffic){bytes, 0});
}

static inline int64_t elements_to_receive(const struct invocation *invocation)
{
    const struct call *call = invocation->call;
    long count = invocation->arguments[call->at.count[RECEIVING] ?: call->at.count[SENDING]];

    return call->has_large_counts ? count : (int)count;
}

static ALWAYS_INLINE struct transfer count_receive(const struct invocation *invocation,
                                                   struct mpi_site_record *site)
{
    const struct positions *at = &invocation->call->at;
    /* Of the calls that receive, only those on files do not start with their buffer. */
    bool is_file = at->buffer[RECEIVING] > 1 && !at->communicator;
    unsigned kinds = is_file ? MPI_WITH_FILE : MPI_RECEIVES;

    if (!has_peer(invocation, RECEIVING))
        return NO_TRANSFER;
    if (at->status) {
        struct arrival arrival = read_status((const void *)invocation->arguments[at->status], !is_file);
        if (!arrival.is_message)
            return NO_TRANSFER;
        count_message(site, RECEIVING, arrival.bytes);
        return (struct transfer){arrival.bytes, kinds};
    }
    if (UNLIKELY(invocation->call->rule == RULE_EXCHANGE) && !tells_what_is_exchanged(invocation)) {
        if (at->count[RECEIVING] && !buffer_bytes(invocation, RECEIVING))
            count_message(site, RECEIVING, 0);
        else
            add_count(&mpi_process.record->unseen_transfers, site != &uncounted_site);
    } else {
        request_add_receive(new_request(invocation), site, kinds, elements_to_receive(invocation));
    }
    return NO_TRANSFER;
}

static ALWAYS_INLINE struct transfer
count_exchange(struct mpi_thread *thread, const struct invocation *invocation, struct mpi_site_record *site)
{
    struct transfer sent = count_send(thread, invocation, site), received = count_receive(invocation, site);

    return (struct transfer){max_u64(sent.bytes, received.bytes), sent.kinds | received.kinds};
}

static inline uint64_t all_partitions_bytes(const struct invocation *invocation, enum side side)
{
    unsigned position = invocation->call->at.partitions;

    return buffer_bytes(invocation, side) * (position ? int_argument(invocation, position) : 1);
}

/* A partitioned receive gets exactly what it asks for. */
static inline void add_persistent_receive(const struct invocation *invocation)
{
    if (invocation->call->at.partitions)
        request_add_known(new_request(invocation), NULL, MPI_RECEIVES,
                          (struct traffic){0, all_partitions_bytes(invocation, RECEIVING)}, -1);
    else
        request_add_receive(new_request(invocation), NULL, MPI_RECEIVES, elements_to_receive(invocation));
}

static inline void add_persistent_send(struct mpi_thread *thread, const struct invocation *invocation)
{
    const struct mpi_peer_record *peer = destination_of(thread, invocation);

    request_add_known(new_request(invocation), NULL, MPI_SENDS,
                      (struct traffic){all_partitions_bytes(invocation, SENDING), 0},
                      peer ? (int)peer->rank : -1);
}

static inline struct transfer count_collective(const struct invocation *invocation,
                                               struct mpi_site_record *site)
{
    struct traffic traffic = collective_traffic(invocation);

    if (UNLIKELY(invocation->call->at.persistent_request)) {
        request_add_known(new_request(invocation), NULL, MPI_WITH_GROUP, traffic, -1);
        return NO_TRANSFER;
    }
    site->sent_bytes += traffic.sent_bytes;
    site->received_bytes += traffic.received_bytes;
    site->sizes[mpi_size_class(larger_side(traffic))]++;
    return follow(invocation, site, MPI_WITH_GROUP, traffic);
}

static inline struct transfer count_write(const struct invocation *invocation, struct mpi_site_record *site)
{
    uint64_t bytes = buffer_bytes(invocation, SENDING);

    count_message(site, SENDING, bytes);
    return follow(invocation, site, MPI_WITH_FILE, (struct traffic){bytes, 0});
}
