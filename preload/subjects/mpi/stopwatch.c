/* For `hotbin calibrate`: the real wrapper around a send that does nothing, so that no MPI is needed. */
#include "preload/core/fast_clock.h"
#include "preload/subjects/mpi/counts.h"
#include "preload/subjects/mpi/targets.h"

static int send_nothing(void)
{
    return 0;
}

static int size_of_double(handle type, long long *bytes)
{
    (void)type;
    *bytes = sizeof(double);
    return 0;
}

static __attribute__((noinline)) void send_once(struct call *call)
{
    long arguments[MAX_ARGUMENTS + 1] = {[2] = 1};

    mpi_intercept(call, call->row, AS_MPI, arguments, CALLER_FRAME());
}

uint64_t mpi_time_wrapper_ns(void)
{
    enum { BATCHES = 200, BATCH = 2000 };
    static const struct call_row row = {"PMPI_Send"};
    static struct mpi_record record;
    struct target target = {0, UINTPTR_MAX, send_nothing, send_nothing};
    struct call call = {{NULL, &target},
                        &row,
                        {.count = {2}, .type = {3}, .peer = {4}, .communicator = 6},
                        .rule = RULE_SEND};
    uint64_t total_ns = 0;

    mpi = (struct mpi_library){ABI_MPICH, .null_rank = -1, .Comm_rank = target.library,
                               .Type_size_x = size_of_double};
    mpi_process.record = &record;
    if (!current_thread || !mpi_thread_create(current_thread))
        return 0;
    fast_clock_reset();
    /* The first half lets the fast clock settle. */
    for (int batch = -BATCHES; batch < BATCHES; batch++) {
        uint64_t start_ns = process_age_ns();
        for (int i = 0; i < BATCH; i++)
            send_once(&call);
        total_ns += batch < 0 ? 0 : at_most_undisturbed(process_age_ns() - start_ns);
    }
    return total_ns / BATCHES / BATCH;
}
