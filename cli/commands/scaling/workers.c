#include "cli/commands/scaling/workers.h"

#include <string.h>

#include "cli/base/numbers.h"
#include "cli/findings/rules.h"

/* Threads that began in one function; or the main threads of a rank's further processes. */
struct group {
    uint32_t routine;
    double user_s, ready_s, wall_s, most_ready_s;
};

/* A thread's life, in seconds from the start of the run. */
struct life {
    uint32_t thread, group;
    int32_t rank;
    double from_s, until_s;
};

struct rank {
    const struct model *model;
    struct life *lives, *end; /* By rising start. */
    const struct thread *leader;
    VECTOR(struct group) groups;
    double cpu_s, length_s;
};

static const struct thread *thread_of(const struct rank *rank, const struct life *life)
{
    return &rank->model->threads.items[life->thread];
}

static bool is_main(const struct model *model, const struct thread *thread)
{
    return thread->record.tid == model->processes.items[thread->process].record.pid;
}

static int compare_lives(const void *left, const void *right)
{
    const struct life *a = left, *b = right;

    return a->rank != b->rank ? COMPARE(a->rank, b->rank) : COMPARE(a->from_s, b->from_s);
}

/* A record that short threads shared in turn stands for the last of them. */
static struct life *list_lives(const struct model *model)
{
    struct life *lives = allocate(model->threads.count, sizeof *lives);

    for (uint32_t i = 0; i < model->threads.count; i++) {
        const struct thread *thread = &model->threads.items[i];
        const struct process_record *process = &model->processes.items[thread->process].record;
        double from_s =
            seconds(excess_u64(process->start_unix_ns + thread->record.started_at_ns, model->start_unix_ns));
        lives[i] = (struct life){i, NOT_FOUND, process->rank, from_s,
                                 from_s + thread->wall_s / thread->record.thread_count};
    }
    qsort(lives, model->threads.count, sizeof *lives, compare_lives);
    return lives;
}

/* The process that met the other ranks, or else the first that is more than a shell. */
static const struct thread *find_leader(const struct rank *rank)
{
    const double least_share = 0.02;
    const struct thread *first = NULL;

    for (const struct life *life = rank->lives; life < rank->end; life++) {
        const struct thread *thread = thread_of(rank, life);
        const struct process *process = &rank->model->processes.items[thread->process];
        if (is_main(rank->model, thread) && process->has_joined_job)
            return thread;
        if (is_main(rank->model, thread) && !first && process->threads_cpu_s >= least_share * rank->cpu_s &&
            process->record.ending != ENDING_EXEC)
            first = thread;
    }
    return first ? first : thread_of(rank, rank->lives);
}

static void form_groups(struct rank *rank)
{
    struct map index = {0};

    for (struct life *life = rank->lives; life < rank->end; life++) {
        const struct thread *thread = thread_of(rank, life);
        uint32_t routine = is_main(rank->model, thread) ? NOT_FOUND : thread->routine;
        if (thread == rank->leader)
            continue;
        uint32_t *slot = map_slot(&index, routine, 0);
        if (*slot >= rank->groups.count)
            *slot = PUSH(rank->groups, {routine});
        struct group *group = &rank->groups.items[life->group = *slot];
        group->user_s += thread->cpu_s - thread->system_s;
        group->ready_s += ready_s(thread);
        group->wall_s += thread->wall_s;
        group->most_ready_s = fmax(group->most_ready_s, ready_s(thread));
    }
    map_free(&index);
}

static bool starts_in_library(const struct model *model, const struct group *group)
{
    const struct function *routine =
        group->routine == NOT_FOUND ? NULL : &model->functions.items[group->routine];
    const char *module = routine ? model->modules.items[routine->module].name : NULL;

    return module && strstr(module, ".so") && !routine->is_system;
}

/* A library's pool spins for a moment before it sleeps. Where nothing computes, sleeping is the work. */
static bool is_working(const struct rank *rank, const struct group *group, bool has_runtime)
{
    const double least_share = 0.02, least_busy = 0.1;

    if (starts_in_library(rank->model, group) && !has_runtime)
        return group->user_s >= least_busy * group->wall_s;
    if (rank->cpu_s < least_busy * rank->length_s)
        return group->routine != NOT_FOUND;
    return group->user_s >= least_share * rank->cpu_s;
}

/* Processes are judged one by one, since they have no routine to tell them apart. */
static void give_roles(const struct rank *rank, struct workers *workers)
{
    const double least_share = 0.05;

    for (const struct life *life = rank->lives; life < rank->end; life++) {
        const struct thread *thread = thread_of(rank, life);
        const struct group *group = thread == rank->leader ? NULL : &rank->groups.items[life->group];
        if (!group)
            workers->roles[life->thread] = ROLE_LEADER;
        else if ((is_working(rank, group, workers->has_runtime) &&
                  (group->routine != NOT_FOUND || ready_s(thread) >= least_share * group->most_ready_s)))
            workers->roles[life->thread] = ROLE_MEMBER;
    }
}

struct team {
    const struct group *group;
    uint32_t size; /* The most that were alive together. */
    double busy_s; /* The busiest of each batch that was alive together, summed. */
};

static struct team measure_team(const struct rank *rank, const struct workers *workers, uint32_t group)
{
    struct team team = {&rank->groups.items[group]};
    VECTOR(double) ends_s = {0};
    double batch_s = 0;

    for (const struct life *life = rank->lives; life < rank->end; life++) {
        if (life->group != group || workers->roles[life->thread] != ROLE_MEMBER)
            continue;
        for (size_t i = ends_s.count; i-- > 0;)
            if (ends_s.items[i] <= life->from_s)
                ends_s.items[i] = ends_s.items[--ends_s.count];
        if (!ends_s.count) {
            team.busy_s += batch_s;
            batch_s = 0;
        }
        PUSH(ends_s, life->until_s);
        batch_s = fmax(batch_s, ready_s(thread_of(rank, life)));
        team.size = max_u64(team.size, ends_s.count);
    }
    team.busy_s += batch_s;
    free(ends_s.items);
    return team;
}

/* Whether the two together were busy for longer than the rank lived, or the leader calls the routine too. */
static bool joins_team(const struct rank *rank, const struct team *team, const bool *is_led)
{
    const double least_overlap = 0.25;
    double member_s = team->group->ready_s / team->size;

    return ready_s(rank->leader) + member_s - rank->length_s > least_overlap * member_s ||
           (team->group->routine != NOT_FOUND && is_led[team->group->routine]);
}

static uint32_t count_threads(const struct rank *rank, struct workers *workers, const bool *is_led)
{
    const double spare_threads = 0.2;
    struct team team = {0};
    double all_ready_s = 0;

    for (uint32_t i = 0; i < rank->groups.count; i++) {
        struct team other = measure_team(rank, workers, i);
        if (other.size > team.size || (other.size && other.size == team.size && other.busy_s > team.busy_s))
            team = other;
    }
    for (const struct life *life = rank->lives; life < rank->end; life++)
        all_ready_s += workers->roles[life->thread] == ROLE_HELPER ? 0 : ready_s(thread_of(rank, life));
    bool joins = !team.size || joins_team(rank, &team, is_led);
    workers->leader_joins |= joins;
    workers->members_busy_s += team.busy_s;
    /* Threads with different jobs, as in a pipeline, count by the CPUs that they keep busy. */
    double busy_threads = rank->length_s > 0 ? all_ready_s / rank->length_s : 0;
    return (uint32_t)fmax(team.size + joins,
                          fmin(ceil(busy_threads - spare_threads), (double)(rank->end - rank->lives)));
}

/* For each function, whether it is on a stack of a main thread. */
static bool *find_led_functions(const struct model *model)
{
    SCOPED bool *is_reached = allocate(model->nodes.count, sizeof *is_reached);
    bool *is_led = allocate(model->functions.count, sizeof *is_led);

    FOR_EACH (charge, model->charges)
        is_reached[charge->node] |=
            charge->thread != NOT_FOUND && is_main(model, &model->threads.items[charge->thread]);
    for (size_t i = model->nodes.count - 1; i > 0; i--) {
        is_reached[model->nodes.items[i].parent] |= is_reached[i];
        is_led[model->nodes.items[i].function] |= is_reached[i];
    }
    return is_led;
}

static struct rank next_rank(const struct model *model, struct life *first, const struct life *end)
{
    struct rank rank = {model, first, first};
    uint64_t from_ns = UINT64_MAX, until_ns = 0;

    for (; rank.end < end && rank.end->rank == first->rank; rank.end++) {
        const struct thread *thread = thread_of(&rank, rank.end);
        const struct process_record *process = &model->processes.items[thread->process].record;
        rank.cpu_s += thread->cpu_s;
        from_ns = min_u64(from_ns, process->start_unix_ns);
        until_ns = max_u64(until_ns, process->start_unix_ns + process->seen_at_ns);
    }
    rank.length_s = seconds(excess_u64(until_ns, from_ns));
    return rank;
}

struct workers find_workers(const struct model *model, uint32_t threads)
{
    struct run run = run_of(model);
    struct workers workers = {ranks_of(model), .is_job = model->rank_count > 0,
                              .has_runtime = run.team_threads > 1,
                              .roles = allocate(model->threads.count, sizeof *workers.roles)};
    SCOPED struct life *lives = list_lives(model);
    SCOPED bool *is_led = find_led_functions(model);

    for (struct life *next = lives, *end = lives + model->threads.count; next < end;) {
        struct rank rank = next_rank(model, next, end);
        next = rank.end;
        if (workers.is_job && rank.lives->rank == NO_RANK)
            continue;
        rank.leader = find_leader(&rank);
        PUSH(workers.leaders, &model->processes.items[rank.leader->process]);
        form_groups(&rank);
        give_roles(&rank, &workers);
        uint32_t found = max_u64(count_threads(&rank, &workers, is_led), run.team_threads),
                 count = threads ? threads : found;
        workers.seen_count += count;
        workers.absent_s += count * fmax(model->wall_s - rank.length_s, 0);
        free(rank.groups.items);
    }
    if (!workers.leaders.count)
        PUSH(workers.leaders, model->processes.items);
    workers.seen_ranks = workers.leaders.count;
    workers.seen_count = max_u64(workers.seen_count, 1);
    workers.count = (uint32_t)((uint64_t)workers.seen_count * workers.ranks / workers.seen_ranks);
    workers.leader_joins |= workers.has_runtime;
    run_free(&run);
    return workers;
}

char *describe_workers(const struct workers *workers)
{
    uint32_t ranks = workers->ranks, count = workers->count;

    if (!workers->is_job)
        return format_string("%u thread%s", count, plural(count, "s"));
    if (count == ranks)
        return format_string("%u rank%s", ranks, plural(ranks, "s"));
    return count % ranks ? format_string("%u threads in %u ranks", count, ranks)
                         : format_string("%u rank%s x %u threads", ranks, plural(ranks, "s"), count / ranks);
}
