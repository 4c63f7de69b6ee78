#include "cli/output/html/html.h"

#include <string.h>

#include "cli/output/html/data.h"

enum { MAX_PAGE_BYTES = 5 * 1000 * 1000 };

/* The assembler copies the files in, from paths that start at the top of the source tree. */
#define PAGE_FILE(name) ".incbin \"cli/output/html/page/" name "\"\n"
#define EMBED(symbol, files) \
    __asm__(".pushsection .rodata\n" #symbol ":\n" files ".byte 0\n.popsection"); \
    extern const char symbol[] __attribute__((visibility("hidden")))

// clang-format off
EMBED(page_frame, PAGE_FILE("page.html"));
EMBED(page_style,
      PAGE_FILE("theme.css")
      PAGE_FILE("layout.css")
      PAGE_FILE("tables.css")
      PAGE_FILE("figures.css")
      PAGE_FILE("narrow.css"));
/* These become one script, in which a file's top level may use only the files before it. */
EMBED(page_script,
      PAGE_FILE("elements.js")
      PAGE_FILE("profile.js")
      PAGE_FILE("format.js")
      PAGE_FILE("selection.js")
      PAGE_FILE("cards.js")
      PAGE_FILE("table.js")
      PAGE_FILE("plot.js")
      PAGE_FILE("grid.js")
      PAGE_FILE("overview.js")
      PAGE_FILE("flame.js")
      PAGE_FILE("functions.js")
      PAGE_FILE("addresses.js")
      PAGE_FILE("ranks.js")
      PAGE_FILE("mpi.js")
      PAGE_FILE("openmp.js")
      PAGE_FILE("regions.js")
      PAGE_FILE("energy.js")
      PAGE_FILE("timeline.js")
      PAGE_FILE("run.js")
      PAGE_FILE("filters.js")
      PAGE_FILE("main.js"));
// clang-format on

/* How long names are cannot be known ahead, so the limits shrink until the data fit. */
static char *gather_within(const struct model *model, size_t bytes)
{
    const double least_scale = 0.001, margin = 0.9;

    for (double scale = 1;;) {
        char *data = gather_page_data(model, scale);
        if (strlen(data) <= bytes || scale < least_scale)
            return data;
        scale *= margin * (double)bytes / (double)strlen(data);
        free(data);
    }
}

void render_html(const struct model *model, FILE *stream)
{
    SCOPED char *data =
        gather_within(model, MAX_PAGE_BYTES - strlen(page_frame) - strlen(page_style) - strlen(page_script));
    const struct {
        const char *mark, *content;
    } parts[] = {{"/* STYLE */", page_style}, {"/* DATA */", data}, {"/* SCRIPT */", page_script}};
    const char *rest = page_frame;

    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        const char *mark = strstr(rest, parts[i].mark);
        fwrite(rest, 1, mark - rest, stream);
        fputs(parts[i].content, stream);
        rest = mark + strlen(parts[i].mark);
    }
    fputs(rest, stream);
}
