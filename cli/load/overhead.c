#include "cli/load/overhead.h"

#include <math.h>

#include "cli/base/keys.h"
#include "cli/load/model.h"
#include "common/text.h"

#define COST(name) \
    { \
#name, offsetof(struct costs, name) \
    }
static const struct key keys[] = {
    COST(papi_signal_ns), COST(timer_signal_ns), COST(wall_signal_ns), COST(clock_read_ns), {0}};

/* From `make bench` in a virtual machine; on bare metal an interrupt costs far less. */
static const struct costs usual = {18000, 3000, 13000, 16};
enum { MPI_WRAPPER_NS = 60, OPENMP_WRAPPER_NS = 150 };

char *costs_path(const char *host)
{
    const char *cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    struct text name = TEXT(128);

    text_add_file_name(&name, host);
    if (cache && *cache)
        return format_string("%s/hotbin/costs-%s", cache, name.chars);
    return home && *home ? format_string("%s/.cache/hotbin/costs-%s", home, name.chars) : NULL;
}

int costs_save(const char *path, const struct costs *costs)
{
    return keys_write(path, keys, costs, false);
}

static uint64_t signal_ns(const struct costs *costs, uint32_t source)
{
    return source == SOURCE_PAPI   ? costs->papi_signal_ns
           : source == SOURCE_WALL ? costs->wall_signal_ns
                                   : costs->timer_signal_ns;
}

static double wrappers_s(const struct model *model, uint64_t clock_read_ns)
{
    double calls = 0, passes = 0;

    FOR_EACH (call, model->mpi.calls)
        calls += (double)call->count;
    FOR_EACH (region, model->openmp.regions)
        passes += (double)region->count * (region->kind <= OPENMP_BARRIER ? region->team_actual : 1);
    return calls * seconds(2 * clock_read_ns + MPI_WRAPPER_NS) +
           passes * seconds(2 * clock_read_ns + OPENMP_WRAPPER_NS);
}

struct overhead overhead_of(const struct model *model)
{
    const double small_share = 0.2;
    SCOPED char *path = costs_path(model->method.host);
    struct costs measured = {0};
    double own_s = 0, guessed_s;

    if (path)
        keys_read(path, keys, &measured);
    own_s += guessed_s =
        wrappers_s(model, measured.clock_read_ns ? measured.clock_read_ns : usual.clock_read_ns);
    FOR_EACH (process, model->processes)
        own_s += model->options.tid == ANY ? seconds(process->record.own_start_ns) : 0;
    FOR_EACH (thread, model->threads) {
        /* An event that is not a clock has another kind of interrupt than the one that is calibrated. */
        uint64_t known_ns = model->method.event_is_clock ? signal_ns(&measured, thread->record.source) : 0;
        double signals_s = (double)thread->record.signals *
                           seconds(known_ns ? known_ns : signal_ns(&usual, thread->record.source));
        own_s += seconds(thread->record.own_ns) + signals_s;
        guessed_s += known_ns ? 0 : signals_s;
    }
    double run_s = measures_wall_time(model) ? fmax(model->cpu_s, model->wall_s) : model->cpu_s;
    return (struct overhead){run_s > own_s ? 100 * own_s / (run_s - own_s) : NAN,
                             measured.clock_read_ns && guessed_s <= small_share * own_s};
}
