/* What each thread did when. */

/**
 * Times are seconds.
 * @typedef {{from: number, to: number, busy: number, count: number, name: string, colour: string}} Block
 */

/**
 * None for samples.
 * @param {TrackData} track
 */
function spanStyle({kind}) {
    return subjects.find(subject => subject.name === kind)?.spans;
}

/** @param {TrackData} track @param {number} id Of a function or a label. */
function blockLook(track, id) {
    const style = spanStyle(track),
        label = data.timeline.labels[id];
    if (!style) return {name: funcs[id].shortName, colour: funcs[id].group.colour};
    return style.look?.(label) ?? {name: label, colour: style.group.colour};
}

/**
 * Samples of one function that follow each other become one block, which has room for its name.
 * @param {TrackData} track
 */
function blocksOf(track) {
    /** @type {Block[]} */
    const blocks = [];
    for (let at = 0, endNs = 0; at < track.blocks.length; at += 5) {
        const [gapNs, lengthNs, idleNs, count, id] = track.blocks.slice(at, at + 5),
            last = blocks[blocks.length - 1];
        const block = {
            from: (endNs + gapNs) / 1e9,
            to: (endNs += gapNs + lengthNs) / 1e9,
            busy: (lengthNs - idleNs) / 1e9,
            count,
            ...blockLook(track, id),
        };
        if (
            track.kind === "samples" &&
            last?.name === block.name &&
            gapNs < lengthNs / 20 &&
            idleNs < lengthNs / 20 &&
            last.busy > 0.9 * (last.to - last.from)
        )
            Object.assign(last, {to: block.to, busy: last.busy + block.busy, count: last.count + count});
        else blocks.push(block);
    }
    return blocks;
}

/** @param {TrackData} track */
function trackOwner({step, rank, pid, tid, number}) {
    return rank >= 0
        ? `${step ? `step ${step} ` : ""}rank ${rank}${number ? ` thread ${number}` : ""}`
        : summary.processes > 1
          ? `pid ${pid}${number ? ` tid ${tid}` : ""}`
          : `thread ${number}`;
}

/**
 * Narrow blocks are summed by pixel and stacked, so that a colour covers as much as its events took.
 * @param {Pen} pen @param {Viewport} view @param {Block[]} blocks
 * @param {{bottom: number, height: number, colourOf: (name: string) => string}} row
 */
function paintTrack(pen, view, blocks, {bottom, height, colourOf}) {
    /** @type {Map<string, Float64Array>} */
    const coverages = new Map();
    const pixels = Math.ceil(view.width) + 1,
        tops = new Float64Array(pixels);
    for (const {from, to, busy, name, colour} of blocks) {
        if (to < view.from || from > view.to) continue;
        const x = Math.max(view.xOf(from) - view.left, 0),
            end = Math.min(view.xOf(to) - view.left, view.width);
        const share = to > from ? busy / (to - from) : 1,
            filled = Math.max(height * share, 1);
        if (end - x < 8) {
            const coverage = entryOf(coverages, colour, () => new Float64Array(pixels));
            for (let pixel = Math.floor(x); pixel <= end; pixel++)
                coverage[pixel] += to > from ? share * (Math.min(end, pixel + 1) - Math.max(x, pixel)) : 1;
            continue;
        }
        pen.fillStyle = colourOf(colour);
        pen.fillRect(view.left + x, bottom - filled, end - x - 1, filled);
        if (end - x > 36 && filled > 12) {
            const letters = Math.floor((end - x - 6) / 6.4),
                fitted = fitName(name, letters);
            pen.fillStyle = colourOf("ink");
            pen.fillText(
                fitted.length > letters ? `${fitted.slice(0, letters - 1)}…` : fitted,
                view.left + x + 3,
                bottom - filled / 2,
                end - x - 6,
            );
        }
    }
    for (const [colour, coverage] of [...coverages].sort(([a], [b]) => a.localeCompare(b))) {
        pen.fillStyle = colourOf(colour);
        coverage.forEach((share, pixel) => {
            const filled = share && Math.min(Math.max(share * height, 0.5), height - tops[pixel]);
            if (filled > 0) pen.fillRect(view.left + pixel, bottom - (tops[pixel] += filled), 1, filled);
        });
    }
}

/** @param {TrackData[]} tracks */
function timelineFigure(tracks) {
    const rowHeight = clamp(Math.floor(760 / tracks.length), 3, tracks.length > 16 ? 22 : 32),
        isRoomy = rowHeight >= 13,
        lengthS = data.timeline.lengthNs / 1e9 || 1;
    const rows = tracks.map(track => ({track, owner: trackOwner(track), blocks: blocksOf(track)}));
    const left = Math.round(
        Math.min(6.6 * mostOf(rows, row => row.owner.length) + (isRoomy ? 76 : 12), innerWidth * 0.4),
    );
    const used = new Set(rows.flatMap(row => [...new Set(row.blocks.map(block => block.colour))]));
    const figure = zoomPlot({
        label: "Timeline",
        height: rows.length * rowHeight,
        left,
        range: [0, lengthS],
        leastSpan: 1e-6,
        axis: timeAxis,
        rowHeight,
        paint(pen, view) {
            const palette = new Map(),
                [text, muted, line] = ["text", "muted", "line"].map(themeColour);
            let labelledY = -Infinity;
            rows.forEach(({track, owner, blocks}, at) => {
                const y = at * rowHeight,
                    isFirst = owner !== rows[at - 1]?.owner;
                if (isFirst && y - labelledY >= 13) {
                    pen.fillStyle = line;
                    pen.fillRect(0, (labelledY = y), left + view.width, 1);
                    pen.fillStyle = text;
                    pen.fillText(owner, 0, y + Math.max(rowHeight / 2, 7));
                }
                if (isRoomy && (isFirst || track.kind !== rows[at - 1].track.kind)) {
                    pen.fillStyle = muted;
                    pen.fillText(track.title, left - 56, y + rowHeight / 2);
                }
                paintTrack(pen, view, blocks, {
                    bottom: y + rowHeight - Number(isRoomy),
                    height: rowHeight - (isRoomy ? 3 : 1),
                    colourOf: name => entryOf(palette, name, () => themeColour(name)),
                });
            });
        },
        describe(x, y, view) {
            const row = rows[Math.floor(y / rowHeight)];
            const block = [0, 3]
                .map(slack =>
                    row?.blocks.find(
                        ({from, to}) => view.xOf(from) - slack <= x && x <= view.xOf(to) + slack,
                    ),
                )
                .find(Boolean);
            const mayBeMixed = block && block.count > 1 && data.timeline.isJoined;
            return (
                block && [
                    (mayBeMixed ? "mostly " : "") + block.name,
                    `${row.owner}, from ${block.from.toFixed(6)} s`,
                    counted(block.count, spanStyle(row.track)?.noun ?? "sample") +
                        (block.busy ? `, ${formatSeconds(block.busy)}` : ""),
                ]
            );
        },
    });
    const shown = new Set([...allGroups, ...tracks.flatMap(track => spanStyle(track)?.group ?? [])]);
    return [legend([...shown].filter(group => used.has(group.colour))), figure];
}

/** @type {Section} */
const timelineSection = {
    id: "timeline",
    title: "Timeline",
    hasData: data.timeline.tracks.length > 0,
    render(chosen) {
        const tracks = data.timeline.tracks
            .filter(track => chosen.hasStep(track.step))
            .filter(track => chosen.hasRanks(track.rank) && chosen.hasThread(track, track.rank))
            .sort((a, b) => a.step - b.step || a.rank - b.rank || a.pid - b.pid || a.number - b.number);
        const about =
            `Wall time since the first process began. ` +
            `Height is the share of time that the events ` +
            `took${summary.rate_hz ? `; a sample takes the ${sampled} that it stands for` : ""}.` +
            (hasRanks ? " Ranks on different hosts line up only as well as their clocks." : "");
        return [
            card(
                chosen,
                {id: "timeline", title: "Timeline", scope: "both", about},
                tracks.length
                    ? timelineFigure(tracks)
                    : emptyNote("This page has no events of the chosen threads."),
            ),
        ];
    },
};
