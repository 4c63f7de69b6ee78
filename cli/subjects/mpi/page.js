/* MPI calls, who talks to whom, and how large the messages are. */

let matrixShowsMessages = false;

/** @param {Chosen} chosen @returns {MatrixData} */
function wholeMatrix(chosen) {
    return mpiData.steps[chosen.step]?.matrix ?? mpiData.matrix;
}

/**
 * The cells that touch a chosen rank, and the blocks of ranks on the axes.
 * @param {Chosen} chosen
 */
function matrixData(chosen) {
    const {blockRanks, jobSize} = wholeMatrix(chosen),
        mostPadded = 4096;
    /** @param {number} block @returns {[number, number]} */
    const ranksOf = block => [
        block * blockRanks,
        Math.max(block * blockRanks, Math.min((block + 1) * blockRanks, jobSize || Infinity) - 1),
    ];
    const cells = wholeMatrix(chosen).cells.filter(
        ([from, to]) => chosen.hasRanks(...ranksOf(from)) || chosen.hasRanks(...ranksOf(to)),
    );
    const blocks = new Set(cells.flatMap(([from, to]) => [from, to]));
    /* A rank that talks to nobody is worth seeing. */
    for (
        let block = 0;
        !chosen.rankRanges.length && block * blockRanks < jobSize && jobSize <= mostPadded * blockRanks;
        block++
    )
        blocks.add(block);
    return {cells, ranksOf, axis: [...blocks].sort((a, b) => a - b)};
}

/** @param {Chosen} chosen @param {ReturnType<typeof matrixData>} matrix */
function matrixFigure(chosen, {cells, ranksOf, axis}) {
    const field = matrixShowsMessages ? 2 : 3,
        format = matrixShowsMessages ? formatCount : formatBytes,
        heat = colourRamp("heat");
    const most = mostOf(cells, cell => cell[field]),
        positions = new Map(axis.map((block, at) => [block, at]));
    const byPair = new Map(cells.map(cell => [`${cell[0]},${cell[1]}`, cell])),
        labels = axis.map(block => String(ranksOf(block)[0]));
    return [
        gridPlot({
            label: "Traffic from each rank to each",
            rows: labels,
            columns: labels,
            rowHeight: Math.min(72, 440 / axis.length),
            cells: cells.map(cell => {
                const strength = 0.25 + 0.75 * Math.sqrt(cell[field] / (most || 1));
                return {
                    row: positions.get(cell[0]) ?? 0,
                    column: positions.get(cell[1]) ?? 0,
                    strength,
                    colour: heat(strength),
                    text: format(cell[field]),
                };
            }),
            describe(row, column) {
                const cell = byPair.get(`${axis[row]},${axis[column]}`);
                return [
                    `${formatRanks(...ranksOf(axis[row]))} to ${formatRanks(...ranksOf(axis[column]))}`,
                    cell ? `${formatBytes(cell[3])} in ${counted(cell[2], "message")}` : "no messages",
                ];
            },
            pick: row => goTo({step: chosen.route.step, ranks: formatRange(...ranksOf(axis[row]))}),
        }),
        rampLegend("none", `${format(most)}, square-root scale`),
    ];
}

/** @param {Chosen} chosen */
function matrixCard(chosen) {
    const matrix = matrixData(chosen),
        holder = element("div");
    const show = () =>
        fill(
            holder,
            matrix.cells.length
                ? matrixFigure(chosen, matrix)
                : emptyNote("The chosen ranks exchanged no messages."),
        );
    const tools = [
        switcher("Values", ["Bytes", "Messages"], Number(matrixShowsMessages), index => {
            matrixShowsMessages = index === 1;
            show();
        }),
    ];
    show();
    if (!wholeMatrix(chosen).cells.length) return null;
    const about = "Point-to-point only. Rows send, columns receive.";
    const title = titleOfStep(chosen, "Communication matrix");
    return card(chosen, {id: "matrix", title, scope: "ranks", tools, about}, holder);
}

/** @param {Chosen} chosen */
function sizesCard(chosen) {
    const rows = stepRows(chosen, "mpi-sizes"),
        largest = mostOf(rows, row => row.min_bytes),
        high = 4 * Math.max(512, largest);
    /** @type {[number, string][]} */
    const ticks = [];
    for (let bytes = 1; bytes < high / 2; bytes *= high > 2 ** 24 ? 1024 : 32)
        ticks.push([bytes, formatBytes(bytes)]);
    const figures = [...groupBy(rows, row => row.call)].map(([call, own]) => {
        const messages = sumOf(own, row => row.messages);
        const bins = own.map(({min_bytes: from, max_bytes: to, messages: count}) => ({
            from: from || 0.5,
            to: 2 * from || 1,
            count,
            tip: [
                !from
                    ? "empty"
                    : to === null
                      ? `${formatBytes(from)} or more`
                      : `${formatBytes(from)} to under ${formatBytes(to + 1)}`,
                `${counted(count, "message")} (${formatShare(count / messages)})`,
            ],
        }));
        return element(
            "div.multiple",
            element("div", element("b", call), element("p.about", counted(messages, "message"))),
            logHistogram({bins, range: [0.5, high], ticks, colour: mpiGroup.colour}),
        );
    });
    if (!rows.length) return null;
    const about = "In powers of two. Each call has its own vertical scale.";
    const title = titleOfStep(chosen, "Message sizes");
    return card(chosen, {id: "sizes", title, scope: "step", about}, element("div.multiples", figures));
}

/** @param {Chosen} chosen @param {"mpi" | "mpi-sites"} view @param {string} title */
function callsCard(chosen, view, title) {
    const rows = stepRows(chosen, view),
        total = sumOf(stepRows(chosen, "mpi"), row => row.time_s),
        most = mostOf(rows, row => row.time_s) / total;
    /** @type {Column<Row>} */
    const share = {
        title: "of all calls' time",
        kind: "bar",
        value: row => row.time_s,
        cell: row => shareBar(row.time_s / total, most, mpiGroup.colour),
    };
    const perRank = view === "mpi" ? ["rank_min_s", "rank_mean_s", "rank_max_s", "max_rank"] : ["max_rank"];
    const totals = ["time_s", "wait_s", "count", "sent_bytes", "received_bytes"];
    const columns = ["call", "function", sourceColumn, share, ...totals, ...perRank];
    const sums =
        hasSteps && !chosen.step
            ? "Wall time, summed over all steps. Choose a step to compare its ranks."
            : "Wall time, summed over ranks.";
    const about = `${sums} The wait is the part spent on a late partner, as estimated from the calls' durations.`;
    title = titleOfStep(chosen, title);
    return viewCard(chosen, view, {title, scope: "step", about}, {columns, items: rows, rows: 8});
}

/** @param {Chosen} chosen */
function pairsCard(chosen) {
    const items = stepRows(chosen, "mpi-pairs"),
        title = titleOfStep(chosen, "Busiest pairs");
    if (!items.length) return null;
    return viewCard(chosen, "mpi-pairs", {id: "pairs", title, scope: "step"}, {items, rows: 8});
}

/** @type {Section} */
const mpiSection = {
    id: "mpi",
    title: "MPI",
    hasData: rowsOf("mpi").length > 0,
    render(chosen) {
        const missing = missingStepNotice(chosen);
        if (missing) return [missing, pairsCard(chosen)];
        return [
            callsCard(chosen, "mpi", "MPI calls"),
            cardRow("even", matrixCard(withinOneStep(chosen)), sizesCard(chosen)),
            callsCard(chosen, "mpi-sites", "Call sites"),
            pairsCard(chosen),
        ];
    },
};

addSubject({
    name: "mpi",
    sections: [ranksSection, mpiSection],
    outline: stepsCard,
    tile: () =>
        summary.parallel_efficiency !== null &&
        tile(
            "MPI efficiency",
            formatRatio(summary.parallel_efficiency),
            `balance ${formatRatio(summary.load_balance)} × communication ` +
                `${formatRatio(summary.communication_efficiency)}`,
        ),
    split: chosen => !chosen.route.thread && rankSplit(chosen),
    frames: {kind: "call", group: mpiGroup},
    spans: {noun: "call", group: mpiGroup},
});
