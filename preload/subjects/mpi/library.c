#include "preload/subjects/mpi/library.h"

struct mpi_library mpi;

/* The standard leaves it to each library where the size and the cancellation are kept. */
struct arrival read_standard_status(const void *status, bool has_source)
{
    int is_cancelled = 0;
    long long bytes = 0;

    if (has_source)
        mpi.Test_cancelled(status, &is_cancelled);
    if (is_cancelled || (has_source && *(const int *)status == mpi.null_rank))
        return (struct arrival){0, false};
    mpi.Get_elements_x(status, mpi.byte, &bytes);
    return (struct arrival){bytes > 0 ? bytes : 0, true};
}
