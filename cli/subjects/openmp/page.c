/* The page's section. */
#include "cli/subjects/openmp/subject.h"

/* Like openmp-threads, but summed over the ranks: cutting that view short would drop the last ranks. */
static struct table sum_team_members(const struct openmp_model *openmp)
{
    enum { FIRST_STATE_COLUMN = 3 };
    struct table table = {0};
    SCOPED struct map rows = {0};

    ADD_COLUMNS(&table, {"id", COLUMN_ID}, {"thread", COLUMN_ID}, {"region_time_s", COLUMN_SECONDS},
                {"work_s", COLUMN_SECONDS}, {"implicit_s", COLUMN_SECONDS}, {"barrier_s", COLUMN_SECONDS},
                {"taskwait_s", COLUMN_SECONDS}, {"lock_s", COLUMN_SECONDS});
    FOR_EACH (member, openmp->members) {
        uint32_t *row = map_slot(&rows, member->construct, member->number);
        if (*row == NOT_FOUND) {
            *row = table_rows(&table);
            ADD_CELLS(&table, integer_cell(member->construct), integer_cell(member->number),
                      real_cell(openmp->constructs.items[member->construct].time_s));
            for (int state = 0; state < STATE_COUNT; state++)
                ADD_CELLS(&table, real_cell(0));
        }
        for (int state = 0; state < STATE_COUNT; state++)
            table_row(&table, *row)[FIRST_STATE_COLUMN + state].real += member->times.spent_s[state];
    }
    table_sort(&table, "region_time_s", "id");
    return table;
}

static struct table list_team_members(struct page *page, size_t most_rows)
{
    struct table table = sum_team_members(openmp_of(page->model));
    size_t rows = min_u64(most_rows, table_rows(&table));

    /* Part of a team would look like all of it. */
    while (rows && rows < table_rows(&table) &&
           table_row(&table, rows)[0].integer == table_row(&table, rows - 1)[0].integer)
        rows--;
    if (rows < table_rows(&table))
        page_pruned(page, "openmp",
                    "Only the longest regions have their threads: %zu rows of %zu. "
                    "'hotbin report --view openmp-threads --top 0' has all.",
                    rows, table_rows(&table));
    table_keep_first(&table, rows);
    return table;
}

EMBED(openmp_script, EMBEDDED("cli/subjects/openmp/page.js"));
EMBED(openmp_style, EMBEDDED("cli/subjects/openmp/page.css"));

static const struct shown_view views[] = {{"team-members", .is_drawn = true, .build = list_team_members},
                                          {"openmp", "openmp"},
                                          {"openmp-teams", "openmp"},
                                          {0}};

const struct page_part openmp_page = {openmp_script, views, .style = openmp_style};
