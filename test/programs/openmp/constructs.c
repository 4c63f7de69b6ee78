/* Every construct, each in a function of its own and a known number of times. Prints their results. */
#include <omp.h>
#include <stdio.h>

#include "burn.h"

enum { TIMES = 5, ITEMS = 64 };
static long results[ITEMS];

static void add(int item, long amount)
{
    __atomic_add_fetch(&results[item], amount, __ATOMIC_RELAXED);
}

/* With nothing captured, both compilers end this in a tail call to the runtime. */
HOT void tail_called(void)
{
#pragma omp parallel num_threads(2) /* line of tail_called */
    add(0, 1);
}

HOT void loops(int items)
{
#pragma omp parallel num_threads(2)
    {
        add(1, 1);
#pragma omp for schedule(dynamic)
        for (int i = 0; i < items; i++)
            add(2, i);
#pragma omp for schedule(guided) ordered nowait
        for (unsigned long long i = 0; i < (unsigned)items; i++) {
#pragma omp ordered
            results[3] = (results[3] * 3 + (long)i) % 1000003;
        }
        add(4, 1);
    }
}

HOT void combined_loop(void)
{
#pragma omp parallel for schedule(dynamic) num_threads(2)
    for (int i = 0; i < ITEMS; i++)
        add(5, i);
}

HOT void sections(void)
{
#pragma omp parallel sections num_threads(2)
    {
#pragma omp section
        add(6, 1);
#pragma omp section
        add(7, 2);
    }
}

HOT void singles(void)
{
#pragma omp parallel num_threads(2)
    {
        int value = 0;
#pragma omp single nowait
        add(8, 1);
#pragma omp single copyprivate(value)
        value = 7;
#pragma omp master
        add(9, 1);
        add(10, value);
    }
}

HOT void barriers_and_locks(omp_lock_t *lock)
{
#pragma omp parallel num_threads(2)
    {
#pragma omp critical
        results[11]++;
#pragma omp barrier
        omp_set_lock(lock);
        results[12]++;
        omp_unset_lock(lock);
    }
}

HOT long fibonacci(int n)
{
    long left, right;

    if (n < 2)
        return n;
#pragma omp task shared(left) untied
    left = fibonacci(n - 1);
    right = fibonacci(n - 2);
#pragma omp taskwait
    return left + right;
}

HOT void tasks(void)
{
#pragma omp parallel num_threads(2)
#pragma omp single nowait
    add(13, fibonacci(8));
}

HOT void taskloops(void)
{
    long sum = 0;

#pragma omp parallel num_threads(2)
#pragma omp single nowait
#pragma omp taskloop num_tasks(4) reduction(+ : sum)
    for (int i = 0; i < ITEMS; i++)
        sum += i;
    add(14, sum);
}

HOT void reductions(void)
{
    long sum = 0;

#pragma omp parallel reduction(task, + : sum) num_threads(2)
    {
#pragma omp task in_reduction(+ : sum)
        sum += 3;
    }
    add(15, sum);
}

HOT void inner_region(void)
{
#pragma omp parallel num_threads(3)
    add(16, omp_get_num_threads());
}

HOT void nested(void)
{
#pragma omp parallel num_threads(2)
    inner_region();
}

HOT void cancelled_loop(int items)
{
#pragma omp parallel num_threads(2)
    {
#pragma omp for schedule(monotonic : dynamic) /* libomp 14 aborts after a cancelled loop that steals. */
        for (int i = 0; i < items; i++) {
#pragma omp cancel for
        }
        add(17, 1);
    }
}

HOT void cancelled_region(void)
{
#pragma omp parallel num_threads(2)
    {
#pragma omp cancel parallel
        add(20, 1);
    }
}

HOT void league(void)
{
#pragma omp teams num_teams(2) thread_limit(1)
    add(18, 1);
}

HOT void sizes(int threads)
{
#pragma omp parallel num_threads(threads)
    add(19, 1);
}

int run_all(void)
{
    omp_lock_t lock;

    omp_init_lock(&lock);
    omp_set_max_active_levels(2);
    for (int i = 0; i < TIMES; i++) {
        tail_called();
        loops(ITEMS);
        combined_loop();
        sections();
        singles();
        barriers_and_locks(&lock);
        tasks();
        taskloops();
        reductions();
        nested();
        cancelled_loop(ITEMS);
        cancelled_region();
        league();
        sizes(1 + i % 2);
    }
    for (int i = 0; i < ITEMS; i++)
        printf("%ld ", results[i]);
    return 0;
}

int main(void)
{
    return run_all();
}
