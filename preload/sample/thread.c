#include "preload/sample/thread.h"

#include <string.h>
#include <sys/prctl.h>

struct sampler sampler;
THREAD_LOCAL struct thread *current_thread;

void thread_read_clocks(struct thread *thread)
{
    const struct cpu_times *start = &thread->cpu_at_start, *earlier = &thread->cpu_of_earlier_threads;
    struct cpu_times now;

    if (thread == current_thread)
        SYSTEM(prctl, PR_GET_NAME, thread->record->name);
    counters_save(&thread->counters);
    if (!read_cpu_times(thread->tid, &now))
        return;
    thread->record->cpu = (struct cpu_times){
        earlier->total_ns + excess_u64(now.total_ns, start->total_ns),
        earlier->ticked_ns + excess_u64(now.ticked_ns, start->ticked_ns),
        earlier->ticked_user_ns + excess_u64(now.ticked_user_ns, start->ticked_user_ns),
    };
}

void process_read_clocks(void)
{
    sampler.record->cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
    sampler.record->seen_at_ns = sampler.cpu_read_at_ns = process_age_ns();
    sampler.record->is_full = store_is_full();
}

void note_add(enum note_level level, const char *sentence)
{
    store_add_bytes(BLOCK_NOTE, level, sentence, strlen(sentence));
}

uint32_t label_add(const char *name)
{
    uint32_t number = __atomic_add_fetch(&sampler.label_count, 1, __ATOMIC_RELAXED);

    return store_add_bytes(BLOCK_LABEL, number, name, strlen(name) + 1) ? number : 0;
}
