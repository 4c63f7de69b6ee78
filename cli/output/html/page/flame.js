/* The flame graph, from the roots down or from the leaves up. Each box is an element, and only those wide
 * enough to see are made. */

const FLAME_ROW_HEIGHT = 20,
    FLAME_MAX_BOXES = 5000,
    FLAME_LEAST_WIDTH = 0.001,
    FLAME_ANCESTORS = 3;

/**
 * Top down, a box stands for one frame. Bottom up, it stands for the stacks that end alike: `tails` has the
 * frame that each has reached, and the weight of its leaf.
 * @typedef {object} Box
 * @property {Func} func
 * @property {Box | null} parent
 * @property {number} total
 * @property {Frame} [frame]
 * @property {{frame: Frame, weight: number}[]} [tails]
 * @property {Box[]} [children] Made when first needed.
 */

/** Kept while the reader changes the filter or looks at other sections. */
const flameState = {isBottomUp: false, search: "", zoomPath: /** @type {Func[]} */ ([])};

/** @param {Box} parent @param {{frame: Frame, weight: number}[]} tails @returns {Box[]} */
function boxesOfTails(parent, tails) {
    const callers = tails.filter(tail => tail.frame.parent),
        byFunc = groupBy(callers, tail => tail.frame.func);
    return [...byFunc].map(([func, own]) => ({
        func,
        parent,
        total: sumOf(own, tail => tail.weight),
        tails: own,
    }));
}

/** @param {Box[]} boxes */
function heaviestFirst(boxes) {
    return boxes.sort((a, b) => b.total - a.total || a.func.id - b.func.id);
}

/** @param {Box} box @returns {Box[]} */
function childrenOf(box) {
    return (box.children ??= heaviestFirst(
        box.frame
            ? box.frame.children.map(frame => ({func: frame.func, parent: box, total: frame.total, frame}))
            : boxesOfTails(
                  box,
                  (box.tails ?? []).map(({frame, weight}) => ({frame: frame.parent ?? frame, weight})),
              ),
    ));
}

/** @param {Frame[]} frames @param {boolean} isBottomUp */
function rootBox(frames, isBottomUp) {
    /** @type {Box} */
    const root = {func: rootFunc, parent: null, total: frames[0].total};
    if (!isBottomUp) return {...root, frame: frames[0]};
    const leaves = frames.filter(frame => frame.self).map(frame => ({frame, weight: frame.self}));
    root.children = heaviestFirst(boxesOfTails(root, leaves));
    return root;
}

/**
 * From the root to the box.
 * @param {Box} box
 */
function lineageOf(box) {
    const line = [box];
    for (let above = box.parent; above; above = above.parent) line.push(above);
    return line.reverse();
}

/**
 * Those too narrow to draw become one box, since a gap would look like the parent's own weight.
 * @param {Box} box @param {number} least @returns {Box[]}
 */
function visibleChildren(box, least) {
    const wide = childrenOf(box).filter(child => child.total >= least),
        narrow = childrenOf(box).slice(wide.length);
    const total = sumOf(narrow, child => child.total);
    if (!total || total < least) return wide;
    const func = pseudoFunc(`${formatCount(narrow.length)} narrow boxes`, groups.narrow);
    return [...wide, {func, parent: box, total, children: narrow}];
}

/** @typedef {{box: Box, row: number, left: number, width: number}} Spot */

/**
 * Row by row, so that the limit drops the deepest boxes.
 * @param {Box} top
 */
function layOutFlame(top) {
    const line = lineageOf(top);
    const above = line.filter((_, depth) => !depth || depth >= line.length - 1 - FLAME_ANCESTORS);
    /** @type {Spot[]} */
    const spots = above.map((box, row) => ({box, row, left: 0, width: 1}));
    let next = spots.length - 1;
    for (; next < spots.length && spots.length < FLAME_MAX_BOXES; next++) {
        let {box, row, left} = spots[next];
        if (box !== top && box.func.group === groups.narrow) continue;
        /* However many they are, the widest children of the top box are drawn, or no click could reach them. */
        const least = Math.min(
            FLAME_LEAST_WIDTH * top.total,
            box === top ? (childrenOf(box)[0]?.total ?? 0) : Infinity,
        );
        for (const child of visibleChildren(box, least)) {
            const width = child.total / top.total;
            spots.push({box: child, row: row + 1, left, width});
            left += width;
        }
    }
    return {spots, topRow: above.length - 1, skipped: line.length - above.length, isCut: next < spots.length};
}

/**
 * Plain text matches anywhere and in any case; /text/ is a regular expression.
 * @param {string} text
 * @returns {(func: Func) => boolean}
 */
function nameMatcher(text) {
    const source = /^\/(.+)\/$/.exec(text)?.[1],
        lowerCase = text.toLowerCase();
    try {
        const pattern = source && new RegExp(source, "i");
        return func => (pattern ? pattern.test(func.name) : func.name.toLowerCase().includes(lowerCase));
    } catch {
        return () => false;
    }
}

class FlameGraph {
    /** @param {Chosen} chosen */
    constructor(chosen) {
        this.chosen = chosen;
        this.frames = sumFrames(chosen.slices);
        this.top = this.cursor = this.root = rootBox(this.frames, flameState.isBottomUp);
        /** @type {Spot[]} */
        this.spots = [];
        /** @type {Map<Box, HTMLElement>} */
        this.shown = new Map();
        /** @type {WeakMap<EventTarget, Box>} */
        this.boxes = new WeakMap();
        this.figure = element("div.flame", {tabindex: 0, role: "application", "aria-label": "Flame graph"});
        this.status = element("p.status", {"aria-live": "polite"});
        this.matches = element("span.matches", {"aria-live": "polite"});
        this.cutNote = emptyNote("Deeper frames are not drawn. Zoom into a box of the last row to go on.");
        this.listen();
        this.zoomTo(
            flameState.zoomPath.reduce(
                (box, func) => childrenOf(box).find(child => child.func === func) ?? box,
                this.root,
            ),
        );
    }

    listen() {
        /** @param {MouseEvent} event */
        const boxAt = event => this.boxes.get(event.target ?? this.figure);
        addTip(this.figure, event => {
            const box = boxAt(event);
            return box && this.describe(box);
        });
        this.figure.addEventListener("click", event => {
            this.zoomTo(boxAt(event) ?? this.top);
            if (this.figure.getBoundingClientRect().top < 0) this.figure.parentElement?.scrollIntoView();
        });
        onKeys(this.figure, {
            ArrowUp: () => this.move(-1, 0),
            ArrowDown: () => this.move(1, 0),
            ArrowLeft: () => this.move(0, -1),
            ArrowRight: () => this.move(0, 1),
            Enter: () => this.zoomTo(this.cursor),
            Backspace: () => this.zoomTo(this.top.parent ?? this.top),
            Escape: () => this.zoomTo(this.root),
        });
    }

    /** @param {Box} box */
    describe(box) {
        const {func, frame, tails, parent} = box,
            {total} = this.chosen;
        const meaning = !tails ? "total" : parent === this.root ? "self" : "by this path";
        return [
            func.name,
            func.module ?? explain(func),
            `${meaning} ${formatWeightAndShare(box.total, total)}`,
            frame && func.id >= 0 ? `self ${formatWeightAndShare(frame.self, total)}` : "",
        ];
    }

    /** @param {number} down @param {number} right */
    move(down, right) {
        const at = this.spots.findIndex(spot => spot.box === this.cursor),
            {row, left, width} = this.spots[at];
        const edge = left + Math.min(width, FLAME_LEAST_WIDTH) / 2;
        const next = right
            ? this.spots[at + right]
            : this.spots.find(
                  spot => spot.row === row + down && spot.left <= edge && edge < spot.left + spot.width,
              );
        if (next?.row === row + down) this.point(next.box);
    }

    /** @param {Box} box */
    point(box) {
        this.shown.get(this.cursor)?.classList.remove("cursor");
        this.cursor = box;
        this.shown.get(box)?.classList.add("cursor");
        if (this.figure.matches(":focus-visible")) this.shown.get(box)?.scrollIntoView({block: "nearest"});
        const details = this.describe(box)
            .slice(1)
            .filter(Boolean)
            .map(text => element("span", text));
        fill(this.status, element("b", funcLink(box.func)), details);
    }

    /** @param {boolean} isBottomUp */
    turn(isBottomUp) {
        flameState.isBottomUp = isBottomUp;
        this.zoomTo((this.root = rootBox(this.frames, isBottomUp)));
    }

    /** @param {Box} top */
    zoomTo(top) {
        const {spots, topRow, skipped, isCut} = layOutFlame(top);
        const letters = (this.figure.clientWidth || byId("main").clientWidth - 74) / 6.6;
        this.top = top;
        this.spots = spots;
        flameState.zoomPath = lineageOf(top)
            .slice(1)
            .map(box => box.func);
        this.shown = new Map(
            spots.map(({box, row, left, width}) => {
                const label =
                    !row && skipped
                        ? `all, and ${counted(skipped, "frame")} not shown`
                        : fitName(box.func.shortName, width * letters - 1);
                const shade = row < topRow ? "above" : `shade-${Math.max(box.func.id, 0) % 3}`;
                const style = `top: ${row * FLAME_ROW_HEIGHT}px; ${cssSpan(left, left + width)}`;
                const made = element(
                    `div.${box.func.group.colour}.${shade}`,
                    {style},
                    width * letters > 3.5 && label,
                );
                this.boxes.set(made, box);
                return [box, made];
            }),
        );
        this.figure.style.height = `${(spots[spots.length - 1].row + 1) * FLAME_ROW_HEIGHT}px`;
        this.cutNote.hidden = !isCut;
        fill(this.figure, [...this.shown.values()]);
        hideTip();
        this.point(top);
        this.search(flameState.search);
    }

    /** @param {string} text */
    search(text) {
        flameState.search = text;
        const isMatch = nameMatcher(text),
            found = text ? outermostFrames(this.frames, func => func.id >= 0 && isMatch(func)) : [];
        for (const [box, made] of this.shown)
            made.classList.toggle("match", text !== "" && box.func.id >= 0 && isMatch(box.func));
        this.figure.classList.toggle("searching", text !== "");
        const weight = sumOf(found, frame => frame.total);
        const outcome = found.length
            ? `${formatWeightAndShare(weight, this.chosen.total)} in or below matches`
            : "no match";
        this.matches.textContent = text && outcome;
    }
}

/** @param {Chosen} chosen @param {Frame[]} frames */
function prunedPathsNotice(chosen, frames) {
    const pruned = selfOf(frames.filter(frame => frame.func === prunedFunc));
    return (
        pruned > 0 &&
        notice(
            "pruned",
            `The lightest call paths, ${formatWeightAndShare(pruned, chosen.total)} together, ` +
                "end in [pruned] below the last frame that was kept. 'hotbin report --view tree' has all.",
        )
    );
}

/** @type {Section} */
const flameSection = {
    id: "flame",
    title: "Flame graph",
    hasData: hasStacks && data.whole[0] > 0,
    render(chosen) {
        const graph = new FlameGraph(chosen);
        const tools = [
            graph.matches,
            searchBox("Search functions", flameState.search, text => graph.search(text)),
            switcher("Direction", ["Top down", "Bottom up"], Number(flameState.isBottomUp), index =>
                graph.turn(index === 1),
            ),
            button("Reset zoom", () => graph.zoomTo(graph.root)),
        ];
        const about = `Width is ${measure}; left to right is by weight, not by time.`;
        return [
            card(
                chosen,
                {id: "flame", title: "Flame graph", scope: "both", tools, about},
                groupLegend(graph.frames.map(frame => frame.func)),
                prunedPathsNotice(chosen, graph.frames),
                graph.status,
                graph.figure,
                graph.cutNote,
                keyHelp(
                    "Click a box to zoom. Narrow neighbours share a striped box. Keys: arrows move, " +
                        "Enter zooms in, Backspace out, Esc resets.",
                ),
            ),
        ];
    },
};
