#include "cli/render/graphml.h"

#include <inttypes.h>
#include <string.h>

#include "cli/base/terminal.h"

/* Anything that XML 1.0 cannot hold becomes '?'. */
static void print_xml_text(const char *text, FILE *stream)
{
    for (size_t bytes; *text; text += bytes ? bytes : 1) {
        bytes = utf8_length(text);
        bool is_no_character = strncmp(text, "\xef\xbf\xbe", 3) == 0 || strncmp(text, "\xef\xbf\xbf", 3) == 0;
        if (strchr("<>&\"", *text))
            fprintf(stream, "&#%d;", *text);
        else if (!bytes || (unsigned char)*text < ' ' || is_no_character)
            fputc('?', stream);
        else
            fwrite(text, 1, bytes, stream);
    }
}

static void print_keys(FILE *stream)
{
    static const char *const keys[][2] = {{"kind", "string"},  {"label", "string"},   {"pid", "long"},
                                          {"thread", "long"},  {"begin_s", "double"}, {"end_s", "double"},
                                          {"wait_s", "double"}};

    for (size_t i = 0; i < COUNT_OF(keys); i++)
        fprintf(stream, "<key id=\"%s\" for=\"node\" attr.name=\"%s\" attr.type=\"%s\"/>\n", keys[i][0],
                keys[i][0], keys[i][1]);
}

static void print_node(const struct model *model, const struct openmp_span *span, FILE *stream)
{
    const struct openmp_span_record *record = &span->record;
    const struct openmp_region *region = &model->openmp.regions.items[span->region];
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

void render_graphml(const struct model *model, FILE *stream)
{
    struct map known = {0};

    fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<graphml "
          "xmlns=\"http://graphml.graphdrawing.org/xmlns\">\n",
          stream);
    print_keys(stream);
    fputs("<graph id=\"openmp\" edgedefault=\"directed\">\n", stream);
    FOR_EACH (span, model->openmp.spans) {
        *map_slot(&known, span->process, span->record.id) = model->openmp.regions.items[span->region].kind;
        print_node(model, span, stream);
    }
    FOR_EACH (span, model->openmp.spans) {
        uint32_t parent_kind = map_find(&known, span->process, span->record.parent);
        if (parent_kind != NOT_FOUND)
            print_edge(stream, span->process, span->record.parent, "n", span->record.id);
        if (opens_team(parent_kind) && model->openmp.regions.items[span->region].kind == OPENMP_IMPLICIT_TASK)
            print_edge(stream, span->process, span->record.id, "join", span->record.parent);
    }
    fputs("</graph>\n</graphml>\n", stream);
    map_free(&known);
}
