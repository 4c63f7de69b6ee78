/* The functions behind hotbin.h: each thread's stack of open regions, and what an execution adds. */
#include <sys/mman.h>
#include <unistd.h>

#include "hotbin.h"
#include "preload/core/fast_clock.h"
#include "preload/core/pause.h"
#include "preload/core/process.h"
#include "preload/core/subject.h"
#include "preload/interpose/next.h"
#include "preload/subjects/regions/table.h"
#include "preload/subjects/subjects.h"

struct execution {
    struct region *region;
    uint64_t began_ns;
    uint64_t began_at_ns; /* With the pauses, for the trace. */
    bool is_counting, counts_from_pause;
    int64_t counts_before[MAX_COUNTED_EVENTS];
};

/* Any child sees this as zeros, so one of a raw fork call keeps out of its parent's file. */
struct region_thread {
    struct region_thread_record *record;
    uint64_t covered_until_ns;
    uint64_t skipped_depth;    /* The sum of the regions' skipped_count. */
    uint64_t cost_measured_at; /* The clock's rate then, since the fast clock starts late. */
    struct region_table table;
    struct {
        struct region region;
        struct region_record record;
        uint64_t bins[REGION_ROW_LENGTH];
    } probe;
    struct execution open[MAX_REGION_DEPTH];
};

static THREAD_LOCAL uint32_t inherited_depth;

static ALWAYS_INLINE struct region_state *regions_of(const struct sampled_thread *thread)
{
    return &states_of(thread)->regions;
}

static ALWAYS_INLINE uint64_t region_clock_ns(uint64_t age_ns)
{
    return unpaused_ns(__atomic_load_n(&sampler.record->pause_state, __ATOMIC_RELAXED), age_ns);
}

static void start_counts(struct sampled_thread *thread, struct execution *execution, bool is_paused)
{
    execution->counts_from_pause = is_paused;
    if (!counters_read(&states_of(thread)->counters.groups, execution->counts_before))
        execution->region->record->counts.has_gaps = true;
}

static void add_counts(struct sampled_thread *thread, const struct execution *execution, bool was_paused)
{
    if (!execution->counts_from_pause || !was_paused)
        counters_add_since(&states_of(thread)->counters.groups, execution->counts_before,
                           &execution->region->record->counts);
}

static ALWAYS_INLINE void note_enclosing(const struct sampled_thread *thread, const struct region *region)
{
    uint32_t depth = regions_of(thread)->depth;

    if (UNLIKELY(!region->record->count) && depth && !region->open_count)
        region->record->enclosing_label =
            regions_of(thread)->executions->open[depth - 1].region->record->label;
}

static ALWAYS_INLINE void open_region(struct sampled_thread *thread, struct region *region)
{
    struct region_thread *self = regions_of(thread)->executions;
    uint32_t depth = regions_of(thread)->depth;
    struct execution *execution = &self->open[depth];
    bool is_outermost = !region->open_count;

    note_enclosing(thread, region);
    region->open_count++;
    execution->region = region;
    regions_of(thread)->labels[depth] = is_outermost ? region->record->label : 0;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    regions_of(thread)->depth = depth + 1;
    execution->is_counting = UNLIKELY(counter_plan.event_count) && is_outermost;
    if (UNLIKELY(execution->is_counting))
        start_counts(thread, execution, sampler.is_paused);
    execution->began_at_ns = fast_age_ns();
    execution->began_ns = region_clock_ns(execution->began_at_ns);
    if (is_outermost)
        region->record->open_since_ns = execution->began_ns + 1;
    if (!depth)
        self->record->open_since_ns = execution->began_ns + 1;
}

/* Takes the innermost execution off the stack, however it has ended, and returns its duration. */
static ALWAYS_INLINE uint64_t close_region(struct sampled_thread *thread, uint64_t age_ns)
{
    struct region_thread *self = regions_of(thread)->executions;
    uint32_t depth = regions_of(thread)->depth - 1;
    const struct execution *execution = &self->open[depth];
    struct region_record *record = execution->region->record;
    uint64_t now_ns = region_clock_ns(age_ns), duration_ns = excess_u64(now_ns, execution->began_ns);

    if (UNLIKELY(execution->is_counting))
        add_counts(thread, execution, sampler.is_paused);
    if (!--execution->region->open_count) {
        record->open_since_ns = 0;
        record->inside_ns += duration_ns;
    }
    if (!depth) {
        self->record->open_since_ns = 0;
        self->record->covered_ns += duration_ns;
        self->covered_until_ns = now_ns;
    }
    if (UNLIKELY(sampler.traces_calls) && duration_ns && record->label)
        span_add(thread, (struct span_record){age_ns, excess_u64(age_ns, execution->began_at_ns),
                                              TRACE_REGION, record->label});
    regions_of(thread)->depth = depth;
    return duration_ns;
}

static void begin(const char *name, size_t length);
static void end(const char *name, size_t length);

/* Times executions of a region that is in no file. Their time is ours, so it is not coverage. */
static __attribute__((noinline)) void measure_cost(struct sampled_thread *thread)
{
    enum { BATCHES = 4, BATCH = 8 };
    struct region_thread *self = regions_of(thread)->executions;
    struct region *probe = &self->probe.region;
    uint64_t covered_ns = self->record->covered_ns, until_ns = self->covered_until_ns, best_ns = UINT64_MAX;

    if (regions_of(thread)->depth == MAX_REGION_DEPTH)
        return;
    self->cost_measured_at = fast_clock.ns_per_tick;
    *probe = (struct region){&self->probe.record, sizeof "probe" - 1, .name = "probe"};
    for (size_t row = 0; row < REGION_BIN_ROWS; row++)
        probe->bins[row] = self->probe.bins;
    *recent_region(&self->table, probe->name) = probe;
    for (int batch = 0; batch < BATCHES; batch++) {
        uint64_t start_ns = fast_age_ns();
        for (int i = 0; i < BATCH; i++) {
            begin(probe->name, probe->length);
            end(probe->name, probe->length);
        }
        best_ns = min_u64(best_ns, excess_u64(fast_age_ns(), start_ns));
    }
    *recent_region(&self->table, probe->name) = NULL;
    self->record->cost_ps = best_ns * 1000 / BATCH;
    self->record->covered_ns = covered_ns;
    self->covered_until_ns = until_ns;
}

static __attribute__((noinline)) bool prepare_thread(struct sampled_thread *thread)
{
    const size_t bytes = sizeof(struct region_thread_record);
    struct region_thread *self = process_is_profiled() && !store_is_full() ? pages_map(sizeof *self) : NULL;

    if (!self)
        return false;
    if (!(self->record = store_add(BLOCK_REGION_THREAD, thread->tree.owner, bytes, bytes, bytes))) {
        pages_unmap(self, sizeof *self);
        return false;
    }
    SYSTEM(madvise, self, sizeof *self, MADV_WIPEONFORK);
    self->table.owner = thread->tree.owner;
    regions_of(thread)->executions = self;
    measure_cost(thread);
    return true;
}

/* NULL if the thread is not profiled. */
static ALWAYS_INLINE struct sampled_thread *calling_thread(void)
{
    struct sampled_thread *thread = current_thread;

    return LIKELY(thread && ((regions_of(thread)->executions && regions_of(thread)->executions->record) ||
                             prepare_thread(thread)))
               ? thread
               : NULL;
}

static ALWAYS_INLINE struct region *find_region(struct region_thread *self, const char *name, size_t length)
{
    struct region *region = region_find(&self->table, name, min_u64(length, MAX_REGION_NAME_BYTES));

    if (UNLIKELY(length > MAX_REGION_NAME_BYTES))
        self->record->cut_names++;
    return region;
}

static void begin(const char *name, size_t length)
{
    struct sampled_thread *thread = calling_thread();

    if (!thread)
        return;
    if (UNLIKELY(counter_plan.event_count))
        node_counts_catch_up(thread);
    struct region_thread *self = regions_of(thread)->executions;
    struct region *region = find_region(self, name, length);
    if (UNLIKELY(!region)) {
        self->record->without_room++;
    } else if (UNLIKELY(regions_of(thread)->depth == MAX_REGION_DEPTH)) {
        region->skipped_count++;
        self->skipped_depth++;
        self->record->too_deep++;
    } else {
        open_region(thread, region);
    }
}

static void forget_skipped(struct region_thread *self)
{
    if (self->skipped_depth)
        region_table_forget_skipped(&self->table);
    self->skipped_depth = 0;
}

/* For an end that is not the innermost region's. Returns whether it is now. */
static __attribute__((noinline)) bool mend_stack(struct sampled_thread *thread, const char *name,
                                                 size_t length, uint64_t age_ns)
{
    struct region_thread *self = regions_of(thread)->executions;
    struct region *region = find_region(self, name, length);

    if (!region)
        return false;
    if (region->skipped_count) {
        region->skipped_count--;
        self->skipped_depth--;
        return false;
    }
    if (!region->open_count) {
        if (inherited_depth)
            inherited_depth--;
        else
            region->record->unmatched_ends++;
        return false;
    }
    forget_skipped(self);
    for (struct region *inner; (inner = self->open[regions_of(thread)->depth - 1].region) != region;) {
        inner->record->crossed++;
        close_region(thread, age_ns);
    }
    return true;
}

static void end(const char *name, size_t length)
{
    struct sampled_thread *thread = calling_thread();

    if (!thread)
        return;
    uint64_t age_ns = fast_age_ns();
    if (UNLIKELY(counter_plan.event_count))
        node_counts_catch_up(thread);
    struct region_thread *self = regions_of(thread)->executions;
    uint32_t depth = regions_of(thread)->depth;
    bool is_innermost =
        depth && !self->skipped_depth && region_is_named(self->open[depth - 1].region, name, length);
    if (UNLIKELY(!is_innermost) && !mend_stack(thread, name, length, age_ns))
        return;
    struct region *region = self->open[regions_of(thread)->depth - 1].region;
    uint64_t duration_ns = close_region(thread, age_ns);
    if (UNLIKELY(!duration_ns && sampler.is_paused))
        return;
    if (UNLIKELY(!region_add_duration(&self->table, region, duration_ns)) &&
        self->cost_measured_at != fast_clock.ns_per_tick)
        measure_cost(thread);
}

static void add(const char *name, size_t length, double seconds)
{
    const double longest_s = 1e9;
    struct sampled_thread *thread = calling_thread();

    if (!thread || sampler.is_paused || !(seconds >= 0 && seconds < longest_s))
        return;
    struct region_thread *self = regions_of(thread)->executions;
    struct region *region = find_region(self, name, length);
    uint64_t duration_ns = (uint64_t)(seconds * 1e9 + 0.5), age_ns = fast_age_ns(),
             now_ns = region_clock_ns(age_ns);
    if (!region) {
        self->record->without_room++;
        return;
    }
    note_enclosing(thread, region);
    region_add_duration(&self->table, region, duration_ns);
    region->record->added_count++;
    region->record->inside_ns += region->open_count ? 0 : duration_ns;
    region->record->counts.has_gaps = true;
    if (!regions_of(thread)->depth) {
        self->record->covered_ns += min_u64(duration_ns, excess_u64(now_ns, self->covered_until_ns));
        self->covered_until_ns = now_ns;
    }
    if (sampler.traces_calls)
        span_add(thread, (struct span_record){age_ns, min_u64(duration_ns, age_ns), TRACE_REGION,
                                              region->record->label});
}

static void set_paused(int is_paused)
{
    pause_set(is_paused);
}

EXPORT size_t confstr(int question, char *answer, size_t bytes)
{
    static const struct hotbin_hooks hooks = {begin, end, add, set_paused};

    if (question != HOTBIN_HOOKS_QUESTION || bytes != sizeof(void *))
        return NEXT(confstr)(question, answer, bytes);
    if (!sampler.record)
        return 0;
    *(const void **)answer = &hooks;
    return bytes;
}

/* The counts of the calling thread's open regions stand still with their clock. */
static void note_pause(bool is_paused)
{
    struct sampled_thread *thread = current_thread;

    for (uint32_t depth = 0; thread && depth < regions_of(thread)->depth; depth++) {
        struct execution *execution = &regions_of(thread)->executions->open[depth];
        if (execution->is_counting) {
            add_counts(thread, execution, !is_paused);
            start_counts(thread, execution, is_paused);
        }
    }
}

/* What is still open lasted until now. */
static void abandon_regions(struct sampled_thread *thread)
{
    struct region_thread *self = regions_of(thread)->executions;

    if (!self)
        return;
    forget_skipped(self);
    for (uint64_t age_ns = process_age_ns(); regions_of(thread)->depth; close_region(thread, age_ns)) {
        struct region *region = self->open[regions_of(thread)->depth - 1].region;
        region->record->abandoned += region->open_count == 1;
    }
}

/* A child may end the regions that its parent had begun. */
static void inherit_regions(void)
{
    if (current_thread)
        inherited_depth += regions_of(current_thread)->depth;
}

static void free_regions(struct sampled_thread *thread)
{
    struct region_thread *self = regions_of(thread)->executions;

    regions_of(thread)->depth = 0;
    regions_of(thread)->executions = NULL;
    if (!self)
        return;
    region_table_free(&self->table);
    pages_unmap(self, sizeof *self);
}

const struct subject regions_subject = {
    .pause_changed = note_pause,
    .after_fork = inherit_regions,
    .thread_end = abandon_regions,
    .thread_renew = free_regions,
    .thread_free = free_regions,
};
