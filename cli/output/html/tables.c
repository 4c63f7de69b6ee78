/* The views that the page shows as they are, each cut to its first rows. */
#include <inttypes.h>
#include <string.h>

#include "cli/output/html/data.h"
#include "cli/subjects/counters/load.h"
#include "cli/subjects/openmp/load.h"
#include "cli/views/views.h"

enum { DRAWN_ROOM_FACTOR = 4 };

static const char *const type_names[] = {
    [COLUMN_TEXT] = "text",       [COLUMN_NAME] = "name",
    [COLUMN_PATH] = "path",       [COLUMN_ID] = "id",
    [COLUMN_COUNT] = "count",     [COLUMN_BYTES] = "bytes",
    [COLUMN_SECONDS] = "seconds", [COLUMN_WEIGHT] = "weight",
    [COLUMN_PERCENT] = "percent", [COLUMN_DURATION] = "seconds",
};

static const struct shown_view {
    const char *name, *section;
    bool needs_counts;        /* Without --count, the page has all of it already. */
    bool is_drawn;            /* A chart shows every row, so it has more room. */
    const char *histogram_of; /* Another view, with the same first column. */
} shown_views[] = {
    {"summary", "run"},
    {"findings", "overview"},
    {"functions", "functions", .needs_counts = true},
    {"ranks", "ranks", .is_drawn = true},
    {"mpi", "mpi"},
    {"mpi-sites", "mpi"},
    {"mpi-pairs", "mpi"},
    {"mpi-sizes", "mpi", .histogram_of = "mpi"},
    {"openmp", "openmp"},
    {"openmp-teams", "openmp"},
    {"regions", "regions"},
    {"region-times", "regions", .histogram_of = "regions"},
    {"energy", "energy"},
    {"threads", "run"},
    {"processes", "run"},
};

static void put_cell(struct page *page, struct cell cell)
{
    if (cell.kind == CELL_INTEGER)
        fprintf(page->stream, "%" PRIu64, cell.integer);
    else if (cell.kind == CELL_REAL)
        put_real(page, cell.real);
    else
        put_text(page, cell.kind == CELL_TEXT ? cell.text : NULL);
}

static void write_table(struct page *page, const char *name, const struct table *table)
{
    fprintf(page->stream, "\"%s\":{\"columns\":[", name);
    FOR_EACH (column, table->columns) {
        const char *type = column->type < COUNT_OF(type_names) ? type_names[column->type] : NULL;
        put_separator(page, column - table->columns.items);
        fputc('[', page->stream);
        put_text(page, column->name);
        fprintf(page->stream, ",\"%s\"]", type ? type : "number");
    }
    fputs("],\"rows\":[", page->stream);
    for (size_t row = 0; row < table_rows(table); row++) {
        fputs(row ? ",[" : "[", page->stream);
        for (size_t i = 0; i < table->columns.count; i++) {
            put_separator(page, i);
            put_cell(page, table_row(table, row)[i]);
        }
        fputc(']', page->stream);
    }
    fputs("]}", page->stream);
}

/* Keeps whole histograms: those of the first rows of the view that they belong to. */
static void keep_first_histograms(struct page *page, const char *owner_view, struct table *table)
{
    enum { ROWS_PER_HISTOGRAM = 5 }; /* They have more, but each is short. */
    SCOPED_TABLE owners = build_view(
        find_view(owner_view),
        &(struct view_request){page->model, .top = page->limits[LIMIT_TABLE_ROWS] / ROWS_PER_HISTOGRAM});
    struct map names = {0};
    size_t kept = 0;

    for (size_t row = 0; row < table_rows(&owners); row++)
        *map_slot(&names, hash_string(0, table_row(&owners, row)[0].text), 0) = row;
    for (size_t row = 0; row < table_rows(table); row++)
        if (map_find(&names, hash_string(0, table_row(table, row)[0].text), 0) != NOT_FOUND)
            memmove(table_row(table, kept++), table_row(table, row),
                    table->columns.count * sizeof(struct cell));
    table_keep_first(table, kept);
    map_free(&names);
}

static void write_view(struct page *page, const struct shown_view *shown)
{
    SCOPED_TABLE table = build_view(find_view(shown->name), &(struct view_request){page->model});
    size_t rows = table_rows(&table);

    if (shown->histogram_of)
        keep_first_histograms(page, shown->histogram_of, &table);
    else
        table_keep_first(&table, page->limits[LIMIT_TABLE_ROWS] * (shown->is_drawn ? DRAWN_ROOM_FACTOR : 1));
    if (table_rows(&table) < rows)
        page_pruned(page, shown->section,
                    "This page has the leading %zu of the %zu rows of 'hotbin report --view %s --top 0'.",
                    table_rows(&table), rows, shown->name);
    write_table(page, shown->name, &table);
}

/* Like openmp-threads, but summed over the ranks: cutting that view short would drop the last ranks. */
static struct table sum_team_members(const struct openmp_model *openmp)
{
    enum { FIRST_STATE_COLUMN = 3 };
    struct table table = {0};
    struct map rows = {0};

    ADD_COLUMNS(&table, {"id", COLUMN_ID}, {"thread", COLUMN_ID}, {"region_time_s", COLUMN_SECONDS},
                {"work_s", COLUMN_SECONDS}, {"implicit_s", COLUMN_SECONDS}, {"barrier_s", COLUMN_SECONDS},
                {"taskwait_s", COLUMN_SECONDS}, {"lock_s", COLUMN_SECONDS});
    FOR_EACH (member, openmp->members) {
        uint32_t *row = map_slot(&rows, member->region, member->number);
        if (*row == NOT_FOUND) {
            *row = table_rows(&table);
            ADD_CELLS(&table, integer_cell(member->region), integer_cell(member->number),
                      real_cell(openmp->regions.items[member->region].time_s));
            for (int state = 0; state < STATE_COUNT; state++)
                ADD_CELLS(&table, real_cell(0));
        }
        for (int state = 0; state < STATE_COUNT; state++)
            table_row(&table, *row)[FIRST_STATE_COLUMN + state].real += member->times.spent_s[state];
    }
    map_free(&rows);
    table_sort(&table, "region_time_s", "id");
    return table;
}

static void write_team_members(struct page *page)
{
    SCOPED_TABLE table = sum_team_members(openmp_of(page->model));
    size_t rows = min_u64(DRAWN_ROOM_FACTOR * page->limits[LIMIT_TABLE_ROWS], table_rows(&table));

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
    write_table(page, "team-members", &table);
}

void write_tables(struct page *page)
{
    fputs(",\"tables\":{", page->stream);
    write_team_members(page);
    for (size_t i = 0; i < COUNT_OF(shown_views); i++) {
        if (shown_views[i].needs_counts && !counted_of(page->model)->count)
            continue;
        fputc(',', page->stream);
        write_view(page, &shown_views[i]);
    }
    fputc('}', page->stream);
}
