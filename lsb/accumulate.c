/* The accumulated format: a row for the n-th record of each id, with its minimum, mean and maximum
 * over the ranks that have one. */
#include <string.h>

#include "common/clock.h"
#include "lsb/file.h"
#include "lsb/mpi.h"
#include "lsb/parameters.h"

enum { TIME, OVERHEAD, FIRST_COUNTER, STATISTICS = 3, SAVE_AFTER_S = 2, PATIENCE_S = 20 };

/* A rank's records go to rank 0 as a stream of bytes, in packets. The first packet starts with
 * `struct introduction` and the parameters' names. Each record is followed by its cells. */
struct packet {
    uint32_t bytes;
    char data[60 * KIB];
};

struct introduction {
    uint64_t record_count, lost_records, parameter_count;
    char counter_names[MAX_COUNTERS][MAX_EVENT_BYTES];
};

struct stream {
    handle communicator;
    int rank;
    size_t read_bytes;
    struct packet packet;
};

struct row {
    uint32_t id, cell_count;
    size_t first_cell; /* The stack, then the parameters. */
    struct measure {
        int64_t min, max;
        double sum;
        uint32_t ranks;
    } measures[MAX_MEASURES];
};

static struct totals {
    struct pool parameters, strings, counters;
    struct pool row_numbers; /* By id, and how many with that id came before. */
    ARRAY(struct row) rows;
    ARRAY(uint32_t) cells; /* In `strings`; NO_ENTRY where ranks differ. */
    size_t measure_count;
    uint64_t lost_records;
    bool has_failed;
} totals;

static struct stream stream;

static void send_packet(void)
{
    mpi_send(stream.communicator, 0, &stream.packet, offsetof(struct packet, data) + stream.packet.bytes);
    stream.packet.bytes = 0;
}

/* No item is as long as a packet, and none is split. */
static void send_item(const void *item, size_t bytes)
{
    if (stream.packet.bytes + bytes > sizeof stream.packet.data)
        send_packet();
    memcpy(stream.packet.data + stream.packet.bytes, item, bytes);
    stream.packet.bytes += bytes;
}

static void send_string(const char *string)
{
    send_item(string, strlen(string) + 1);
}

static const char *next_item(void)
{
    if (stream.read_bytes == stream.packet.bytes) {
        mpi_receive(stream.communicator, stream.rank, &stream.packet, sizeof stream.packet);
        stream.read_bytes = 0;
    }
    return stream.packet.data + stream.read_bytes;
}

static void receive_item(void *item, size_t bytes)
{
    memcpy(item, next_item(), bytes);
    stream.read_bytes += bytes;
}

static const char *receive_string(void)
{
    const char *string = next_item();

    stream.read_bytes += strlen(string) + 1;
    return string;
}

static struct introduction introduce_self(void)
{
    struct introduction self = {0};

    if (!session.is_selected)
        return self;
    self = (struct introduction){session.records.count - session.accumulated_records, session.lost_records,
                                 parameter_count()};
    for (size_t i = 0; i < counter_count(); i++)
        strncpy(self.counter_names[i], counter_name(i), MAX_EVENT_BYTES - 1);
    return self;
}

static const char *own_cell(const struct record *record, size_t cell)
{
    return cell ? parameter_cell(record->setting, cell - 1) : stack_cell(record);
}

static void send_records(void)
{
    struct introduction self = introduce_self();
    const struct record *records = session.records.items;

    send_item(&self, sizeof self);
    for (size_t i = 0; i < self.parameter_count; i++)
        send_string(parameter_name(i));
    for (size_t i = session.records.count - self.record_count; i < session.records.count; i++) {
        send_item(&records[i], sizeof *records);
        for (size_t cell = 0; cell <= self.parameter_count; cell++)
            send_string(own_cell(&records[i], cell));
    }
    send_packet();
}

/* After a failure, rank 0 only drains the streams. */
static uint32_t number_in(struct pool *pool, const void *key, size_t bytes)
{
    uint32_t number = totals.has_failed ? NO_ENTRY : pool_add(pool, key, bytes);

    totals.has_failed = number == NO_ENTRY;
    return number;
}

static uint32_t number_of_string(struct pool *pool, const char *string)
{
    return number_in(pool, string, strlen(string));
}

/* A new row takes the cells. An old one keeps those on which this rank agrees. */
static struct row *find_row(struct pool *seen_ids, uint32_t id, const uint32_t *cells, uint32_t cell_count)
{
    uint32_t seen = number_in(seen_ids, &id, sizeof id);
    uint64_t key[] = {id, seen == NO_ENTRY ? 0 : pool_at(seen_ids, seen)->value++};
    uint32_t number = number_in(&totals.row_numbers, key, sizeof key);

    if (number == NO_ENTRY)
        return NULL;
    if (number == totals.rows.count) {
        totals.has_failed = !RESERVE(totals.cells, cell_count) ||
                            !APPEND(totals.rows, (struct row){id, cell_count, totals.cells.count});
        if (totals.has_failed)
            return NULL;
        for (size_t i = 0; i < cell_count; i++)
            totals.cells.items[totals.cells.count++] = cells[i];
    }
    struct row *row = &totals.rows.items[number];
    for (size_t i = 0; i < row->cell_count; i++)
        if (totals.cells.items[row->first_cell + i] != cells[i])
            totals.cells.items[row->first_cell + i] = NO_ENTRY;
    return row;
}

static void add_value(struct measure *measure, int64_t value)
{
    if (!measure->ranks++)
        measure->min = measure->max = value;
    measure->min = value < measure->min ? value : measure->min;
    measure->max = value > measure->max ? value : measure->max;
    measure->sum += (double)value;
}

/* Ranks may have met their parameters in different orders, and may have different counters. */
static void add_rank(const struct introduction *rank, bool is_self)
{
    uint32_t places[1 + MAX_PARAMETERS] = {0}, cells[1 + MAX_PARAMETERS], counters[MAX_COUNTERS];
    struct pool seen_ids = {0};

    totals.lost_records += rank->lost_records;
    for (size_t i = 0; i < MAX_COUNTERS; i++)
        counters[i] =
            *rank->counter_names[i] ? number_of_string(&totals.counters, rank->counter_names[i]) : NO_ENTRY;
    for (size_t i = 0; i < rank->parameter_count; i++)
        places[1 + i] =
            1 + number_of_string(&totals.parameters, is_self ? parameter_name(i) : receive_string());
    totals.has_failed |=
        totals.parameters.entries.count > MAX_PARAMETERS || totals.counters.entries.count > MAX_COUNTERS;
    for (size_t i = 0; i < rank->record_count; i++) {
        struct record record;
        if (is_self)
            record = session.records.items[session.accumulated_records + i];
        else
            receive_item(&record, sizeof record);
        size_t cell_count = totals.has_failed ? 0 : 1 + totals.parameters.entries.count;
        memset(cells, 0xff, cell_count * sizeof *cells);
        for (size_t cell = 0; cell <= rank->parameter_count; cell++) {
            uint32_t string =
                number_of_string(&totals.strings, is_self ? own_cell(&record, cell) : receive_string());
            if (string != NO_ENTRY)
                cells[places[cell]] = string;
        }
        struct row *row = find_row(&seen_ids, record.id, cells, (uint32_t)cell_count);
        if (!row)
            continue;
        add_value(&row->measures[TIME], (int64_t)record.time_ns);
        add_value(&row->measures[OVERHEAD], (int64_t)record.overhead_ns);
        for (size_t counter = 0; counter < MAX_COUNTERS; counter++)
            if (counters[counter] != NO_ENTRY && record.counts.of[counter] != UNKNOWN_COUNT)
                add_value(&row->measures[FIRST_COUNTER + counters[counter]], record.counts.of[counter]);
    }
    pool_free(&seen_ids);
}

static const char *shared_cell(const struct row *row, size_t cell)
{
    uint32_t string = cell < row->cell_count ? totals.cells.items[row->first_cell + cell] : NO_ENTRY;

    return string == NO_ENTRY ? UNKNOWN_CELL : pool_at(&totals.strings, string)->key;
}

static const char *statistic_cell(const struct row *row, size_t column, struct text *number)
{
    const struct measure *measure = &row->measures[column / STATISTICS];
    bool is_mean = column % STATISTICS == 1;
    int64_t extreme = column % STATISTICS ? measure->max : measure->min;

    if (!measure->ranks)
        return UNKNOWN_CELL;
    if (column / STATISTICS < FIRST_COUNTER)
        text_add_thousandths(number, is_mean ? (measure->ranks / 2 + (uint64_t)measure->sum) / measure->ranks
                                             : (uint64_t)extreme);
    else if (is_mean)
        add_real(number, measure->sum / measure->ranks);
    else
        add_integer(number, extreme);
    return number->chars;
}

static const char *row_cell(size_t row_number, size_t column, struct text *number)
{
    const struct row *row = &totals.rows.items[row_number];
    size_t parameters = totals.parameters.entries.count, statistics = STATISTICS * totals.measure_count;

    if (column < parameters)
        return shared_cell(row, 1 + column);
    column -= parameters;
    if (column > 0 && column <= statistics)
        return statistic_cell(row, column - 1, number);
    if (column > statistics + 1)
        return shared_cell(row, 0);
    text_add_number(number, column ? row->measures[TIME].ranks : row->id);
    return number->chars;
}

static void write_totals(void)
{
    static const char *const suffixes[STATISTICS] = {"_min", "_mean", "_max"};
    static char titles[MAX_MEASURES][STATISTICS][MAX_EVENT_BYTES + sizeof "_mean"];
    struct table table = {.row_count = totals.rows.count,
                          .parameter_count = totals.parameters.entries.count,
                          .ends_with_stack = session.options.wants_stacks,
                          .lost_records = totals.lost_records,
                          .cell = row_cell};

    totals.measure_count = FIRST_COUNTER + totals.counters.entries.count;
    for (size_t i = 0; i < table.parameter_count; i++)
        table.names[table.column_count++] = pool_at(&totals.parameters, i)->key;
    table.names[table.column_count++] = "id";
    for (size_t i = 0; i < totals.measure_count; i++) {
        const char *name = i == TIME       ? "time"
                           : i == OVERHEAD ? "overhead"
                                           : pool_at(&totals.counters, i - FIRST_COUNTER)->key;
        for (size_t statistic = 0; statistic < STATISTICS; statistic++) {
            struct text title = text_over(titles[i][statistic], sizeof titles[i][statistic]);
            TEXT_ADD(&title, name, suffixes[statistic]);
            table.names[table.column_count++] = title.chars;
        }
    }
    table.names[table.column_count++] = "ranks";
    if (table.ends_with_stack)
        table.names[table.column_count++] = "stack";
    file_write(&table, true);
}

/* A rank that did not get the variable never comes, and nothing tells it from one that is late. So the wait
 * has no end, but the records are put where they outlast a kill, and the user hears of it. */
static void wait_for_all_ranks(void)
{
    uint64_t start_ns = now_ns(CLOCK_MONOTONIC);
    bool is_saved = false;
    handle request = 0;
    int is_done = 0;

    if (mpi.Ibarrier(mpi.world, &request) != 0)
        return;
    while (mpi.Test(&request, &is_done, mpi.ignored_status) == 0 && !is_done) {
        uint64_t waited_ns = now_ns(CLOCK_MONOTONIC) - start_ns;
        if (!is_saved && session.is_selected && waited_ns > SAVE_AFTER_S * NS_PER_S) {
            file_write(table_of_records(), false);
            is_saved = true;
        }
        if (waited_ns > PATIENCE_S * NS_PER_S)
            WARN_ONCE(
                "still waiting for other ranks; meanwhile this one's records are in a file of its own. With "
                "LSB_OUTPUT_FORMAT=accumulated, every rank must have that variable, and call LSB_Init and "
                "LSB_Finalize.");
    }
    file_remove();
}

static void gather(int size)
{
    struct introduction rank = introduce_self();

    add_rank(&rank, true);
    for (stream.rank = 1; stream.rank < size; stream.rank++) {
        receive_item(&rank, sizeof rank);
        add_rank(&rank, false);
    }
    if (!totals.has_failed)
        write_totals();
}

void accumulate(bool over_mpi)
{
    stream.communicator = stream.read_bytes = stream.packet.bytes = 0;
    if (over_mpi) {
        wait_for_all_ranks();
        mpi.Comm_dup(mpi.world, &stream.communicator);
    } else if (!session.is_selected) {
        return;
    } else if (session.size != 1 && !session.is_forked) {
        warn_user(
            "rank %d writes %s records to a file of its own, since it is too late to send them to rank 0. "
            "Call LSB_Finalize before MPI_Finalize.",
            session.rank, session.has_accumulated ? "its last" : "its");
    }
    if (over_mpi && session.rank != 0)
        send_records();
    else
        gather(over_mpi ? session.size : 1);
    bool has_failed = over_mpi ? mpi_maximum(stream.communicator, totals.has_failed) > 0 : totals.has_failed;
    if (over_mpi)
        mpi.Comm_free(&stream.communicator);
    if (totals.has_failed)
        warn_user(
            "there is too little memory, or too many columns, to accumulate. Each rank writes its own file.");
    pool_free(&totals.parameters);
    pool_free(&totals.strings);
    pool_free(&totals.counters);
    pool_free(&totals.row_numbers);
    free(totals.rows.items);
    free(totals.cells.items);
    totals = (struct totals){0};
    if (has_failed && session.is_selected)
        file_write(table_of_records(), true);
}
