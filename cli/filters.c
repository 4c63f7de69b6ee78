#include "cli/filters.h"

#include "cli/base/fail.h"
#include "cli/base/options.h"

enum { RANK, PID, THREAD, REGION, NO_INLINE, SYMBOLS };

static long read_id(const char *const *values, int option)
{
    static const struct option_spec options[] = {FILTER_OPTIONS};

    return values[option] ? (long)parse_whole_number(options[option].name, values[option], 0, INT32_MAX)
                          : ANY;
}

struct load_options read_filters(const char *const *values, enum detail detail)
{
    return (struct load_options){
        read_id(values, RANK),   read_id(values, PID),
        read_id(values, THREAD), min_u64(detail, values[NO_INLINE] ? DETAIL_FUNCTIONS : DETAIL_INLINED),
        values[SYMBOLS],         .region = values[REGION]};
}

void check_region_filter(const struct model *model)
{
    struct suggestion suggestion = {.typed = model->options.region};

    if (!suggestion.typed || region_named(model, suggestion.typed))
        return;
    FOR_EACH (region, model->regions.list)
        suggestion_consider(&suggestion, region->name);
    fail("%s has no region '%s'.%s %s", model->folder, suggestion.typed, suggestion_sentence(&suggestion, ""),
         model->regions.list.count ? "'hotbin report --view regions' lists them."
                                   : "Regions are marked in the source, with hotbin.h.");
}
