/* The view of the findings. */
#include "cli/findings/findings.h"

#include "cli/views/views.h"

void findings_view(const struct view_request *request, struct table *table)
{
    struct findings findings = findings_of(request->model);

    ADD_COLUMNS(table, {"finding", COLUMN_TEXT}, {"at_stake_s", COLUMN_SECONDS}, {"evidence", COLUMN_TEXT},
                {"command", COLUMN_TEXT}, {"rule", COLUMN_TEXT});
    for (const struct finding *row = findings.items; row < findings.items + findings.count; row++)
        ADD_CELLS(table, copied_cell(table, row->sentence), real_cell(row->at_stake_s),
                  copied_cell(table, row->evidence), copied_cell(table, row->command),
                  text_cell(row->rule->name));
    findings_free(&findings);
}
