/* Work and waiting in OpenMP constructs. */

const runtimeGroup = {name: "OpenMP wait and runtime", colour: "pink"};
const constructGroup = {name: "OpenMP construct", colour: "slate"};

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

/** @param {Row} construct @param {Row[]} members */
function teamFigure(construct, members) {
    const most = mostOf(members, threadSeconds),
        colours = openmpStates.map(state => themeColour(state.colour));
    const bars = () =>
        members.map(member =>
            element(
                "div.member",
                element("span", `thread ${member.thread}`),
                stackedBar(stateParts([member]), most, formatSeconds),
                element("span", `${formatShare(member.work_s / threadSeconds(member))} work`),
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
                return stateParts([member]).flatMap(({amount}, state) => {
                    const cell = {row: 0, column, strength: 0, colour: colours[state]};
                    return amount > 0 ? [{...cell, span: [top, (top += amount / most)]}] : [];
                });
            }),
            describe: (_row, column) => [
                `thread ${members[column].thread}`,
                ...stateParts([members[column]])
                    .filter(part => part.amount)
                    .map(part => `${part.name} ${formatSeconds(part.amount)}`),
            ],
        });
    const source = element("small", formatLine(construct.file, construct.line));
    const title = element("h3", `${construct.kind} in ${construct.function}`, source);
    return element("div.team", title, members.length > 8 ? columns() : bars());
}

/** @param {Chosen} chosen @param {Row[]} constructs */
function teamsCard(chosen, constructs) {
    const members = groupBy(
        rowsOf("team-members").sort((a, b) => a.thread - b.thread),
        row => row.id,
    );
    const known = constructs.filter(
        construct => construct.work_s !== null && (members.get(construct.id)?.length ?? 0) > 1,
    );
    const holder = element("div.multiples.wide"),
        step = 6;
    const more = button("Show more", () => show(holder.childElementCount + 4 * step));
    /** @param {number} count */
    const show = count => {
        fill(
            holder,
            known.slice(0, count).map(construct => teamFigure(construct, members.get(construct.id) ?? [])),
        );
        more.hidden = count >= known.length;
    };
    show(step);
    const about =
        `By OpenMP's thread number${hasRanks ? ", summed over ranks" : ""}. ` +
        `Each region has its own scale.`;
    const heading = {id: "members", title: "Threads of each region", about, tools: [stateLegend(known)]};
    return known.length > 0 && card(chosen, heading, holder, element("div.more", more));
}

/** @param {Chosen} chosen */
function sizesOfTeamsCard(chosen) {
    const items = rowsOf("openmp-teams").filter(row => row.best);
    const heading = {id: "teams", title: "Team sizes", about: "Regions that ran with more than one size."};
    const columns = ["function", sourceColumn, "team", "count", "mean_s", "work_s", "wait_s", "best"];
    return items.length > 0 && viewCard(chosen, "openmp-teams", heading, {columns, items, rows: 12});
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
        const constructs = rowsOf("openmp"),
            most = mostOf(constructs, threadSeconds);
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
        const heading = {title: "OpenMP regions", about, tools: [stateLegend(constructs)]};
        const totals = ["count", "time_s", "work_s", "wait_s", "team_actual"];
        const counts = countedNames("openmp", "enclosing_id");
        const columns = ["kind", "function", sourceColumn, bar, ...totals, ...counts];
        return [
            viewCard(chosen, "openmp", heading, {columns, rows: 12}),
            teamsCard(chosen, constructs),
            sizesOfTeamsCard(chosen),
        ];
    },
};

/** @param {string} label */
function constructLook(label) {
    const isWait = /^(implicit_barrier|barrier|taskwait|critical) /.test(label);
    return {
        name: label
            .replace(/^implicit_task/, "parallel")
            .replace(/^implicit_barrier/, "wait")
            .replace(/^critical/, "critical, or waiting for it,"),
        colour: (isWait ? runtimeGroup : constructGroup).colour,
    };
}

explanations.set("[OpenMP wait]", "Spinning in the OpenMP runtime");
explanations.set("[OpenMP runtime]", "The OpenMP runtime's other work");

addSubject({
    name: "openmp",
    sections: [openmpSection],
    tile: () =>
        summary.openmp_efficiency !== null &&
        tile(
            "OpenMP efficiency",
            formatRatio(summary.openmp_efficiency),
            `${formatShare(summary.serial_pct / 100)} of the run is serial`,
        ),
    split: chosen => !chosen.isFiltered && openmpSplit(),
    frames: {kind: "runtime", group: runtimeGroup},
    spans: {noun: "execution", group: constructGroup, look: constructLook},
});
