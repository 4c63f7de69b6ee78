/* Unusual but valid uses of OpenMP. Each mode prints a result that does not depend on timing. */
#include <omp.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define MODE __attribute__((noinline)) static void

static long total;
static volatile int never;

static void add(long amount)
{
    __atomic_add_fetch(&total, amount, __ATOMIC_RELAXED);
}

MODE inner(void)
{
#pragma omp parallel num_threads(2)
    {
        usleep(omp_get_thread_num() ? 200000 : 0);
        add(1);
    }
}

/* Half of the time has one thread, and the other half two, of which one works. */
MODE serialised(void)
{
#pragma omp parallel if (never)
    {
        usleep(200000);
        inner();
    }
}

MODE conditional(void)
{
    for (int i = 0; i < 10; i++) {
#pragma omp parallel num_threads(2) if (i % 2)
        {
#pragma omp parallel num_threads(2) if (never)
            {
#pragma omp for schedule(dynamic)
                for (int k = 0; k < 4; k++)
                    add(1);
            }
#pragma omp barrier
        }
    }
}

static void *open_after_a_pause(void *unused)
{
    usleep(200000);
    inner();
    return unused;
}

MODE openers(void)
{
    pthread_t other;

    pthread_create(&other, NULL, open_after_a_pause, NULL);
    open_after_a_pause(NULL);
    pthread_join(other, NULL);
}

/* Far down, so that a worker's sample spends long on this stack. */
__attribute__((noinline)) static void *open_briefly(void *depth)
{
    if (depth) {
        open_briefly((void *)((long)depth - 1));
        return (void *)(long)never;
    }
#pragma omp parallel num_threads(8)
    add(1);
    return NULL;
}

/* Each opener's stack is gone as soon as it is joined. */
MODE brief_openers(void)
{
    const size_t bytes = 1 << 20;

    for (int i = 0; i < 200; i++) {
        void *stack = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        pthread_attr_t attributes;
        pthread_t thread;
        pthread_attr_init(&attributes);
        pthread_attr_setstack(&attributes, stack, bytes);
        pthread_create(&thread, &attributes, open_briefly, (void *)900);
        pthread_join(thread, NULL);
        mprotect(stack, bytes, PROT_NONE);
    }
}

MODE nest(int depth)
{
#pragma omp parallel num_threads(depth % 50 ? 1 : 2)
    if (depth)
        nest(depth - 1);
    else
        add(1 + usleep(100000));
}

/* Eight threads at the bottom work for 0.1 s each. */
MODE deep_nesting(void)
{
    omp_set_max_active_levels(4);
    nest(120);
}

MODE descend(int depth, char *top)
{
    if (!depth) {
        fprintf(stderr, "%ld\n", (top - (char *)__builtin_frame_address(0)) / 1000);
        return;
    }
#pragma omp task
    descend(depth - 1, top);
#pragma omp taskwait
}

/* Prints the bytes of stack per level. */
MODE deep_tasks(void)
{
#pragma omp parallel num_threads(1)
    descend(1000, __builtin_frame_address(0));
}

MODE untied(void)
{
#pragma omp parallel num_threads(2)
#pragma omp single
    for (int i = 0; i < 50; i++) {
#pragma omp task untied
        {
            add(1);
#pragma omp taskyield
#pragma omp task
            add(1);
#pragma omp taskwait
            add(1);
        }
    }
}

MODE dependent(void)
{
    long value = 1;

#pragma omp parallel num_threads(2)
#pragma omp single
    {
#pragma omp taskgroup
        for (int i = 0; i < 20; i++) {
#pragma omp task depend(inout : value) if (i % 3)
            value = value * 3 + i;
        }
        omp_event_handle_t event;
#pragma omp task detach(event) depend(out : value)
        value++;
#pragma omp task
        omp_fulfill_event(event);
#pragma omp taskwait
    }
    add(value);
}

/* The opener waits 0.2 s for a task that the other thread runs. */
MODE await(int by_task)
{
    int has_begun = 0;

#pragma omp parallel num_threads(2)
#pragma omp master
    {
#pragma omp task depend(out : total)
        {
            __atomic_store_n(&has_begun, 1, __ATOMIC_RELAXED);
            usleep(200000);
        }
        while (!__atomic_load_n(&has_begun, __ATOMIC_RELAXED))
            usleep(100);
        if (by_task) {
#pragma omp task if (0) depend(in : total)
            add(1);
        } else {
#pragma omp taskwait depend(in : total)
        }
    }
}

MODE awaited(void)
{
    await(0);
    await(1);
}

/* The iterations run one after the other, for 0.2 s in all. */
MODE doacross(void)
{
#pragma omp parallel for ordered(1) schedule(static, 1) num_threads(2)
    for (int i = 0; i < 10; i++) {
#pragma omp ordered depend(sink : i - 1)
        usleep(20000);
        total = total * 2 + i;
#pragma omp ordered depend(source)
    }
}

MODE sparsely_ordered(void)
{
#pragma omp parallel for ordered schedule(static, 1) num_threads(2)
    for (int i = 0; i < 20; i++)
        if (i % 2 == 0) {
#pragma omp ordered
            usleep(20000);
        }
}

MODE wide(void)
{
    for (int i = 0; i < 10; i++) {
#pragma omp parallel num_threads(64)
        {
#pragma omp critical
            total++;
#pragma omp barrier
#pragma omp task
            add(1);
        }
    }
}

int main(int count, char **words)
{
#define RUN(mode) \
    if (strcmp(words[i], #mode) == 0) \
    mode()
    for (int i = 1; i < count; i++) {
        RUN(serialised);
        RUN(conditional);
        RUN(openers);
        RUN(brief_openers);
        RUN(deep_nesting);
        RUN(deep_tasks);
        RUN(untied);
        RUN(dependent);
        RUN(awaited);
        RUN(doacross);
        RUN(sparsely_ordered);
        RUN(wide);
    }
    printf("%ld\n", total);
}
