/* hotbin export: a profile in another tool's format. */
#include <errno.h>
#include <string.h>

#include "cli/base/fail.h"
#include "cli/base/options.h"
#include "cli/commands.h"
#include "cli/render/graphml.h"
#include "cli/render/screen.h"

enum { FORMAT, OUTPUT };

static const struct option_spec options[] = {
    [FORMAT] = {"format", "FORMAT", "graphml: the OpenMP trace of a run with --trace"},
    [OUTPUT] = {"output", "FILE", "where to write it"},
};

static const struct usage usage = {
    "export", "[DIR] --format FORMAT --output FILE",
    "Writes a profile in another tool's format. Without DIR, the newest one in this folder.", options,
    COUNT_OF(options)};

static const struct exporter {
    const char *name;
    void (*render)(const struct model *model, FILE *stream);
    bool needs_trace;
} exporters[] = {{"graphml", render_graphml, true}};

static const struct exporter *find_exporter(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(exporters); i++)
        if (strcasecmp(name, exporters[i].name) == 0)
            return &exporters[i];
    fail("export has no format '%s'. See 'hotbin export --help'; for CSV and JSON, use 'hotbin report'.",
         name);
}

int export_main(char **words)
{
    struct arguments arguments = parse_arguments(&usage, words);
    const char *output = arguments.values[OUTPUT];

    if (!arguments.values[FORMAT] || !output || arguments.operands.count > 1)
        fail("export needs --format, --output and at most one folder. See 'hotbin export --help'.");
    const struct exporter *exporter = find_exporter(arguments.values[FORMAT]);
    struct model *model = load_profile(
        arguments.operands.items[0],
        &(struct load_options){ANY, ANY, ANY, DETAIL_INLINED, .reads_trace = exporter->needs_trace});
    if (exporter->needs_trace && !model->openmp.spans.count)
        fail("%s has no OpenMP trace. Run an OpenMP program with 'hotbin run --trace'.", model->folder);
    FILE *file = fopen(output, "we");
    if (file)
        exporter->render(model, file);
    if (!file || ferror(file) || fclose(file) != 0)
        fail("cannot write %s: %s. Give --output a file that you can write to.", output, strerror(errno));
    render_notes(model, false, stderr);
    return 0;
}
