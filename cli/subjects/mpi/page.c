/* The page's sections on ranks and MPI. Where the pairs of ranks are too many for the matrix, neighbouring
 * ranks share a cell. */
#include <inttypes.h>

#include "cli/subjects/mpi/subject.h"

enum { USUAL_CELLS = 16384 };

typedef VECTOR(struct mpi_pair) cell_list;

/* Gives up as soon as there are more than `limit`. */
static cell_list sum_blocks(const struct mpi_model *mpi, int64_t block_ranks, size_t limit)
{
    cell_list cells = {0};
    struct map index = {0};

    FOR_EACH (pair, mpi->pairs) {
        if (pair->from < 0 || pair->to < 0)
            continue;
        int32_t from = (int32_t)(pair->from / block_ranks), to = (int32_t)(pair->to / block_ranks);
        uint32_t *slot = map_slot(&index, from, to);
        if (*slot >= cells.count)
            *slot = PUSH(cells, {from, to});
        cells.items[*slot].messages += pair->messages;
        cells.items[*slot].bytes += pair->bytes;
        if (cells.count > limit)
            break;
    }
    map_free(&index);
    return cells;
}

static void write_matrix(struct page *page)
{
    const struct mpi_model *mpi = mpi_of(page->model);
    size_t limit = page_limit(page, USUAL_CELLS);
    int64_t block_ranks = 1;
    cell_list cells;

    for (; (cells = sum_blocks(mpi, block_ranks, limit)).count > limit; block_ranks *= 2)
        free(cells.items);
    if (block_ranks > 1)
        page_pruned(page, "mpi",
                    "%zu pairs of ranks exchanged messages, so each cell of the matrix sums %" PRId64
                    " senders and as many receivers.",
                    mpi->pairs.count, block_ranks);
    put_json(page, "\"matrix\":{\"blockRanks\":%" PRId64 ",\"jobSize\":%u,\"cells\":[", block_ranks,
             page->model->job_size);
    FOR_EACH (cell, cells)
        put_json(page, "[%d,%d,%" PRIu64 ",%" PRIu64 "]", cell->from, cell->to, cell->messages, cell->bytes);
    put_json(page, "]}");
    free(cells.items);
}

EMBED(mpi_script, EMBEDDED("cli/subjects/mpi/ranks.js") EMBEDDED("cli/subjects/mpi/page.js"));
EMBED(mpi_style, EMBEDDED("cli/subjects/mpi/page.css"));

static const struct shown_view views[] = {{"ranks", "ranks", .is_drawn = true},
                                          {"mpi", "mpi"},
                                          {"mpi-sites", "mpi"},
                                          {"mpi-pairs", "mpi"},
                                          {"mpi-sizes", "mpi", .histogram_of = "mpi"},
                                          {0}};

const struct page_part mpi_page = {mpi_script, views, write_matrix, mpi_style};
