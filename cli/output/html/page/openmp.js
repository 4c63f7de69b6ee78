/* Work and waiting in OpenMP regions. */

const openmpStates = [
    {column: "work_s", name: "work", colour: "blue"},
    {column: "implicit_s", name: "implicit barrier", colour: "pink"},
    {column: "barrier_s", name: "explicit barrier", colour: "orange"},
    {column: "taskwait_s", name: "task wait", colour: "yellow"},
    {column: "lock_s", name: "lock", colour: "grey"},
];

/** @param {Row[]} rows */
function stateParts(rows) {
    return openmpStates.map(state => ({...state, amount: sumOf(rows, row => row[state.column] ?? 0)}));
}

/** @param {Row} row */
function threadSeconds(row) {
    return sumOf(stateParts([row]), part => part.amount);
}

/** For the overview. */
function openmpSplit() {
    const outermost = rowsOf("openmp").filter(
        row => row.enclosing_id === null && ["parallel", "teams"].includes(row.kind),
    );
    return splitFigure(
        stateParts(outermost),
        formatSeconds,
        "Wall time in outermost OpenMP regions, summed over threads",
    );
}

/** @param {Row} region @param {Row[]} members */
function teamFigure(region, members) {
    const most = mostOf(members, threadSeconds),
        colours = openmpStates.map(state => themeColour(state.colour));
    const bars = () =>
        members.map(member =>
            element(
                "div",
                {class: "member"},
                element("span", {}, `thread ${member.thread}`),
                stackedBar(stateParts([member]), most, formatSeconds),
                element("span", {}, `${formatShare(member.work_s / threadSeconds(member))} work`),
            ),
        );
    const columns = () =>
        gridPlot({
            label: "Work and waiting by thread",
            rows: [""],
            rowHeight: 120,
            columns: members.map(member => String(member.thread)),
            cells: members.flatMap((member, column) => {
                let top = 0;
                return stateParts([member]).flatMap(({amount}, state) =>
                    amount > 0
                        ? [
                              {
                                  row: 0,
                                  column,
                                  strength: 0,
                                  colour: colours[state],
                                  span: [top, (top += amount / most)],
                              },
                          ]
                        : [],
                );
            }),
            describe: (_row, column) => [
                `thread ${members[column].thread}`,
                ...stateParts([members[column]])
                    .filter(part => part.amount)
                    .map(part => `${part.name} ${formatSeconds(part.amount)}`),
            ],
        });
    return element(
        "div",
        {class: "team"},
        element(
            "h3",
            {},
            `${region.kind} in ${region.function}`,
            element("small", {}, formatLine(region.file, region.line)),
        ),
        members.length > 8 ? columns() : bars(),
    );
}

/** @param {Chosen} chosen @param {Row[]} regions */
function teamsCard(chosen, regions) {
    const members = groupBy(
        rowsOf("team-members").sort((a, b) => a.thread - b.thread),
        row => row.id,
    );
    const known = regions.filter(
        region => region.work_s !== null && (members.get(region.id)?.length ?? 0) > 1,
    );
    const holder = element("div", {class: "teams"}),
        step = 6;
    const more = button("Show more", () => show(holder.childElementCount + 4 * step));
    /** @param {number} count */
    const show = count => {
        fill(
            holder,
            known.slice(0, count).map(region => teamFigure(region, members.get(region.id) ?? [])),
        );
        more.hidden = count >= known.length;
    };
    show(step);
    const about =
        `By OpenMP's thread number${hasRanks ? ", summed over ranks" : ""}. ` +
        `Each region has its own scale.`;
    return (
        known.length > 0 &&
        card(
            chosen,
            {
                id: "members",
                title: "Threads of each region",
                scope: "none",
                about,
                tools: [stateLegend(known)],
            },
            holder,
            element("div", {class: "more"}, more),
        )
    );
}

/** @param {Row[]} rows */
function stateLegend(rows) {
    return legend(stateParts(rows).filter(part => part.amount > 0));
}

/** @type {Section} */
const openmpSection = {
    id: "openmp",
    title: "OpenMP",
    hasData: rowsOf("openmp").length > 0,
    render(chosen) {
        const regions = rowsOf("openmp"),
            most = mostOf(regions, threadSeconds),
            sizes = rowsOf("openmp-teams").filter(row => row.best);
        /** @type {Column<Row>} */
        const bar = {
            title: "work and waiting",
            kind: "bar",
            value: row => (row.work_s === null ? null : threadSeconds(row)),
            cell: row => stackedBar(stateParts([row]), most, formatSeconds),
        };
        const about =
            "Wall time: elapsed for a team's constructs, and summed over threads for the rest. " +
            "Work and wait are summed over threads, and include the regions inside.";
        return [
            card(
                chosen,
                {id: "openmp", title: "OpenMP regions", scope: "none", about, tools: [stateLegend(regions)]},
                sortableTable(
                    "openmp",
                    [
                        ...viewColumns("openmp", ["kind", "function"]),
                        sourceColumn,
                        bar,
                        ...viewColumns("openmp", [
                            "count",
                            "time_s",
                            "work_s",
                            "wait_s",
                            "team_actual",
                            ...countedNames("openmp", "enclosing_id"),
                        ]),
                    ],
                    regions,
                    {rows: 12},
                ),
            ),
            teamsCard(chosen, regions),
            sizes.length > 0 &&
                card(
                    chosen,
                    {
                        id: "teams",
                        title: "Team sizes",
                        scope: "none",
                        about: "Regions that ran with more than one size.",
                    },
                    sortableTable(
                        "teams",
                        [
                            ...viewColumns("openmp-teams", ["function"]),
                            sourceColumn,
                            ...viewColumns("openmp-teams", [
                                "team",
                                "count",
                                "mean_s",
                                "work_s",
                                "wait_s",
                                "best",
                            ]),
                        ],
                        sizes,
                        {rows: 12},
                    ),
                ),
        ];
    },
};
