/* GraphML: the call graph, and the OpenMP trace as a graph of regions, implicit tasks and barriers. */
#include <inttypes.h>
#include <string.h>

#include "cli/base/terminal.h"
#include "cli/model/description.h"
#include "cli/model/names.h"
#include "cli/output/export/call_graph.h"
#include "cli/output/export/formats.h"
#include "cli/output/export/wording.h"
#include "cli/subjects/openmp/load.h"
#include "common/text.h"

enum graph { OPENMP_GRAPH = 1, CALL_GRAPH = 2 };

static const struct graph_key {
    unsigned graphs;
    const char *owner, *name, *type;
} keys[] = {
    {OPENMP_GRAPH | CALL_GRAPH, "node", "kind", "string"},
    {OPENMP_GRAPH | CALL_GRAPH, "node", "label", "string"},
    {OPENMP_GRAPH, "node", "pid", "long"},
    {OPENMP_GRAPH, "node", "thread", "long"},
    {OPENMP_GRAPH, "node", "begin_s", "double"},
    {OPENMP_GRAPH, "node", "end_s", "double"},
    {OPENMP_GRAPH, "node", "wait_s", "double"},
    {CALL_GRAPH, "node", "function", "string"},
    {CALL_GRAPH, "node", "module", "string"},
    {CALL_GRAPH, "node", "samples", "long"},
    {CALL_GRAPH, "node", "self_weight", "double"}, /* networkx fails on a key named "self". */
    {CALL_GRAPH, "node", "total_weight", "double"},
    {CALL_GRAPH, "edge", "weight", "double"},
    {CALL_GRAPH, "graph", "unit", "string"},
    {CALL_GRAPH, "graph", "notes", "string"},
};

/* What XML 1.0 cannot hold, even as a reference, becomes \xNN. */
static void print_xml_text(const char *text, FILE *stream)
{
    while (*text) {
        size_t bytes = utf8_length(text);
        bool is_no_character = starts_with(text, "\xef\xbf\xbe") || starts_with(text, "\xef\xbf\xbf");
        if (strchr("<>&\"\t\n\r", *text))
            fprintf(stream, "&#%d;", *text++);
        else if (!bytes || (unsigned char)*text < ' ' || is_no_character)
            fprintf(stream, "\\x%02x", (unsigned char)*text++);
        else
            for (; bytes; bytes--)
                fputc(*text++, stream);
    }
}

static void print_text_data(const char *key, const char *text, FILE *stream)
{
    fprintf(stream, "<data key=\"%s\">", key);
    print_xml_text(text, stream);
    fputs("</data>", stream);
}

static void print_span(const struct model *model, const struct openmp_span *span, FILE *stream)
{
    const struct openmp_span_record *record = &span->record;
    const struct openmp_region *region = &openmp_of(model)->regions.items[span->region];
    SCOPED char *label = describe_region(region);

    fprintf(stream, "<node id=\"n%u_%" PRIu64 "\"><data key=\"kind\">%s</data><data key=\"label\">",
            span->process, record->id, openmp_kind_names[region->kind]);
    print_xml_text(label, stream);
    fprintf(
        stream,
        "</data><data key=\"pid\">%u</data><data key=\"thread\">%u</data><data key=\"begin_s\">%.9f</data>",
        model->processes.items[span->process].record.pid, record->thread_number,
        seconds(record->begin_at_ns));
    if (record->end_at_ns)
        fprintf(stream, "<data key=\"end_s\">%.9f</data>", seconds(record->end_at_ns));
    if (record->end_at_ns && !opens_team(region->kind))
        fprintf(stream, "<data key=\"wait_s\">%.9f</data>", seconds(record->wait_ns));
    fputs("</node>\n", stream);
    /* The implicit tasks meet again in the region's closing barrier. */
    if (opens_team(region->kind))
        fprintf(stream,
                "<node id=\"join%u_%" PRIu64 "\"><data key=\"kind\">implicit_barrier</data><data "
                "key=\"label\">closing barrier</data></node>\n",
                span->process, record->id);
}

static void print_edge(FILE *stream, uint32_t process, uint64_t from, const char *to_kind, uint64_t to)
{
    fprintf(stream, "<edge source=\"n%u_%" PRIu64 "\" target=\"%s%u_%" PRIu64 "\"/>\n", process, from,
            to_kind, process, to);
}

static void print_openmp_graph(const struct model *model, FILE *stream)
{
    struct map known = {0};

    fputs("<graph id=\"openmp\" edgedefault=\"directed\">\n", stream);
    FOR_EACH (span, openmp_of(model)->spans) {
        *map_slot(&known, span->process, span->record.id) =
            openmp_of(model)->regions.items[span->region].kind;
        print_span(model, span, stream);
    }
    FOR_EACH (span, openmp_of(model)->spans) {
        uint32_t parent_kind = map_find(&known, span->process, span->record.parent);
        if (parent_kind != NOT_FOUND)
            print_edge(stream, span->process, span->record.parent, "n", span->record.id);
        if (opens_team(parent_kind) &&
            openmp_of(model)->regions.items[span->region].kind == OPENMP_IMPLICIT_TASK)
            print_edge(stream, span->process, span->record.id, "join", span->record.parent);
    }
    fputs("</graph>\n", stream);
    map_free(&known);
}

static void print_function(const struct model *model, uint32_t index, const char *label, FILE *stream)
{
    const struct function *function = &model->functions.items[index];

    fprintf(stream, "<node id=\"f%u\">", index);
    print_text_data("kind", "function", stream);
    print_text_data("label", label, stream);
    print_text_data("function", function->name, stream);
    if (module_name(model, function->module))
        print_text_data("module", module_name(model, function->module), stream);
    if (!function->is_remainder)
        fprintf(stream, "<data key=\"samples\">%" PRIu64 "</data>", function->samples);
    fprintf(stream, "<data key=\"self_weight\">%.9f</data>", function->self);
    if (model->method.mode == MODE_STACKS)
        fprintf(stream, "<data key=\"total_weight\">%.9f</data>", function->total);
    fputs("</node>\n", stream);
}

static void print_call_graph(const struct model *model, FILE *stream)
{
    struct labels labels = labels_new(model);
    struct string_pool remarks = list_remarks(model);
    call_list calls = list_calls(model);
    SCOPED char *unit = format_string("%s of %s", weight_unit(model), measured_quantity(model));

    fputs("<graph id=\"calls\" edgedefault=\"directed\">\n", stream);
    print_text_data("unit", unit, stream);
    fputs("\n<data key=\"notes\">", stream);
    FOR_EACH (remark, remarks.strings) {
        print_xml_text(*remark, stream);
        fputc('\n', stream);
    }
    fputs("</data>\n", stream);
    for (uint32_t i = 0; i < model->functions.count; i++)
        if (model->functions.items[i].self > 0 || (calls.count && model->functions.items[i].total > 0))
            print_function(model, i, labels.of_function[i], stream);
    FOR_EACH (call, calls)
        if (call->caller != NOT_FOUND)
            fprintf(stream, "<edge source=\"f%u\" target=\"f%u\"><data key=\"weight\">%.9f</data></edge>\n",
                    call->caller, call->callee, call->total);
    fputs("</graph>\n", stream);
    free(calls.items);
    string_pool_free(&remarks);
    labels_free(&labels);
}

static void print_graphs(const struct model *model, unsigned graphs, FILE *stream)
{
    fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<graphml "
          "xmlns=\"http://graphml.graphdrawing.org/xmlns\">\n",
          stream);
    for (const struct graph_key *key = keys; key < keys + COUNT_OF(keys); key++)
        if (key->graphs & graphs)
            fprintf(stream, "<key id=\"%s\" for=\"%s\" attr.name=\"%s\" attr.type=\"%s\"/>\n", key->name,
                    key->owner, key->name, key->type);
    if (graphs & OPENMP_GRAPH)
        print_openmp_graph(model, stream);
    if (graphs & CALL_GRAPH)
        print_call_graph(model, stream);
    fputs("</graphml>\n", stream);
}

void render_graphml(const struct model *model, FILE *stream)
{
    print_graphs(model, CALL_GRAPH | (openmp_of(model)->spans.count ? OPENMP_GRAPH : 0), stream);
}

void render_call_graphml(const struct model *model, FILE *stream)
{
    print_graphs(model, CALL_GRAPH, stream);
}

void render_openmp_graphml(const struct model *model, FILE *stream)
{
    print_graphs(model, OPENMP_GRAPH, stream);
}
