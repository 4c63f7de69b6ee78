#include "cli/model/categories.h"

#include <math.h>

#include "cli/model/classify.h"
#include "cli/model/selection.h"

struct tally {
    double seconds[MAX_CATEGORIES];
    struct thread_waits waits;
    double spinning_s, placed_cpu_s;
};

static void add(struct tally *tally, unsigned category, double seconds, bool is_off_cpu)
{
    tally->seconds[category] += seconds;
    if (is_off_cpu && is_passive(category))
        tally->waits.passive_s[category - FIRST_PASSIVE_CATEGORY] += (float)seconds;
    else if (category == CATEGORY_LOCKS ||
             (!is_passive(category) && category_at(category)->tint == TINT_WAITING))
        tally->waits.held_up_s += (float)seconds;
    else if (category != CATEGORY_IDLE && category != CATEGORY_QUEUED && category != CATEGORY_HOTBIN)
        tally->waits.working_s += (float)seconds;
}

/* Samples of an event say nothing of time. */
static double node_seconds(const struct model *model, const struct node_record *node,
                           const struct thread_account *account)
{
    unsigned leaf = leaf_of(node);

    return model->method.event_is_clock || leaf == LEAF_BLOCKED || leaf == LEAF_QUEUED
               ? (double)node->periods * account->per_period[leaf]
               : 0;
}

static bool is_code(unsigned category)
{
    return category <= CATEGORY_LIBRARIES ||
           (category >= CORE_CATEGORY_COUNT && category_at(category)->reach != REACH_WAITS);
}

/* On the wall source a thread is sampled in its code also while it has no CPU. Its clocks say how much of
 * that time it cannot have been running. */
static double running_share(const struct model *model, const struct file_thread *thread,
                            const struct thread_account *account)
{
    double code_s = 0;

    for (size_t i = 0; measures_wall_time(model) && i < thread->nodes.count; i++)
        if (is_code(category_of(model, thread->placed[i + 1].node, NO_LEAF, WAIT_NONE)))
            code_s += node_seconds(model, &thread->nodes.items[i], account);
    return code_s > account->cpu_s ? account->cpu_s / code_s : 1;
}

static void add_nodes(struct model *model, const struct file_thread *thread,
                      const struct thread_account *account, struct tally *tally)
{
    for (size_t i = 0; i < thread->nodes.count; i++)
        classify_note_time(model, thread->placed[i + 1].node, leaf_of(&thread->nodes.items[i]),
                           node_seconds(model, &thread->nodes.items[i], account));
    double running = running_share(model, thread, account), away_s = 0;

    for (size_t i = 0; i < thread->nodes.count; i++) {
        const struct node_record *record = &thread->nodes.items[i];
        double seconds = node_seconds(model, record, account);
        if (seconds <= 0 || !thread->placed[i + 1].is_selected)
            continue;
        uint32_t node = thread->placed[i + 1].node;
        unsigned leaf = leaf_of(record),
                 category =
                     category_of(model, node, leaf, leaf == NO_LEAF ? WAIT_NONE : wait_kind_of(record));
        bool spins = category == CATEGORY_IDLE && leaf != LEAF_BLOCKED && is_spinning(model, node);
        bool is_off_cpu = leaf == LEAF_BLOCKED || (measures_wall_time(model) && !spins);
        if (running < 1 && is_code(category)) {
            away_s += seconds * (1 - running);
            seconds *= running;
        }
        add(tally, category, seconds, is_off_cpu);
        if (category == CATEGORY_LIBRARIES)
            model->categories.library_seconds.items[library_at(model, node)] += seconds;
        if (is_off_cpu && category == CATEGORY_IDLE && is_joining(model, node))
            tally->waits.joining_s += (float)seconds;
        if (leaf != LEAF_BLOCKED && leaf != LEAF_QUEUED) {
            tally->placed_cpu_s += seconds;
            tally->spinning_s += spins ? seconds : 0;
        }
    }
    double queued_s = fmin(away_s, seconds(thread->record.usage.run_queue_ns));
    add(tally, CATEGORY_QUEUED, queued_s, true);
    add(tally, CATEGORY_UNSEEN, away_s - queued_s, true);
}

/* What the clocks know, and no stack. */
static void add_rest(const struct model *model, const struct thread_account *account, struct tally *tally)
{
    double unsampled_s = account->unsampled + account->lost;
    bool mostly_spins = tally->spinning_s > tally->placed_cpu_s / 2;

    if (measures_wall_time(model)) {
        add(tally, CATEGORY_UNSAMPLED, fmin(unsampled_s, account->cpu_s), false);
        add(tally, CATEGORY_UNSEEN, fmax(unsampled_s - account->cpu_s, 0), true);
        return;
    }
    if (model->method.event_is_clock) {
        add(tally, CATEGORY_UNSAMPLED, unsampled_s, false);
        add(tally, mostly_spins ? CATEGORY_IDLE : CATEGORY_KERNEL, account->kernel, false);
    } else {
        add(tally, CATEGORY_USER, account->cpu_s - account->system_s, false);
        add(tally, CATEGORY_KERNEL, account->system_s, false);
    }
    add(tally, mostly_spins ? CATEGORY_IDLE : CATEGORY_QUEUED, account->queued, false);
    add(tally, CATEGORY_HOTBIN, account->time.starting_s, false);
    add(tally, CATEGORY_STOPPED, account->time.stopped_s, true);
    add(tally, CATEGORY_UNSEEN, account->time.blocked_s[WAIT_NONE], true);
}

static void explain_unseen(const struct file_process *file, const struct file_thread *thread,
                           struct tally *tally)
{
    double life_s = 0;

    for (size_t i = 0; i < MAX_CATEGORIES; i++)
        life_s += tally->seconds[i];
    for (unsigned i = CORE_CATEGORY_COUNT; i < all_categories()->count; i++) {
        if (!category_at(i)->timed_s || tally->seconds[CATEGORY_UNSEEN] < life_s / 100)
            continue;
        double known_s = fmin(fmax(category_at(i)->timed_s(file, thread, life_s) - tally->seconds[i], 0),
                              tally->seconds[CATEGORY_UNSEEN]);
        add(tally, CATEGORY_UNSEEN, -known_s, true);
        add(tally, i, known_s, true);
    }
}

void categories_add_thread(const struct file_process *file, const struct file_thread *thread,
                           const struct thread_account *account)
{
    struct model *model = file->model;
    struct tally tally = {0};

    classify_new_nodes(model);
    while (model->categories.library_seconds.count < model->modules.count)
        PUSH(model->categories.library_seconds, 0);
    add_nodes(model, thread, account, &tally);
    if (!selects_stacks(&model->options)) {
        add_rest(model, account, &tally);
        explain_unseen(file, thread, &tally);
    }
    for (size_t i = 0; i < MAX_CATEGORIES; i++)
        model->categories.seconds[i] += tally.seconds[i];
    PUSH(model->categories.threads, tally.waits);
}
