/* A grid of coloured cells, for the heat map and the matrix. With more columns than pixels, the strongest
 * cell is painted last, so that one odd rank among a thousand still shows. */

/**
 * @typedef {object} GridCell
 * @property {number} row
 * @property {number} column
 * @property {number} strength
 * @property {string} colour
 * @property {[from: number, to: number]} [span] The part of the row's height that it fills, from below.
 * @property {string} [text]
 */

/**
 * @typedef {object} GridOptions
 * @property {string} label
 * @property {string[]} columns
 * @property {(Node | string)[]} rows
 * @property {number} rowHeight
 * @property {GridCell[]} cells
 * @property {(row: number, column: number) => string[]} describe
 * @property {(row: number, column: number) => void} [pick]
 */

/**
 * From the weakest to the strongest.
 * @param {"heat" | "cool"} name
 * @returns {(strength: number) => string}
 */
function colourRamp(name) {
    const stops = [0, 1, 2, 3]
        .map(at => themeColour(at ? `${name}-${at}` : "heat-0"))
        .map(hex => [1, 3, 5].map(at => parseInt(hex.slice(at, at + 2), 16)));
    return strength => {
        const position = clamp(strength || 0, 0, 1) * 3,
            low = Math.min(Math.floor(position), 2);
        const parts = stops[low].map((part, at) =>
            Math.round(part + (stops[low + 1][at] - part) * (position - low)),
        );
        return `rgb(${parts})`;
    };
}

/** @param {string} low @param {string} high @param {boolean} hasTwoSides */
function rampLegend(low, high, hasTwoSides = false) {
    return element("p.ramp", low, hasTwoSides && element("i.cool"), element("i.heat"), high);
}

/** @param {Pen} pen @param {number} width @param {GridOptions} grid */
function paintGrid(pen, width, {columns, rows, rowHeight, cells}) {
    const columnWidth = width / columns.length,
        height = rows.length * rowHeight;
    const gapX = columnWidth > 8 ? 1 : 0,
        gapY = rowHeight > 8 && (gapX || rows.length > 1) ? 1 : 0;
    const least = rowHeight < 2 ? 2 : 1;
    const inks = [themeColour("text"), themeColour("card")];
    pen.textAlign = "center";
    for (const {row, column, strength, colour, span: [from, to] = [0, 1], text} of cells) {
        const x = Math.floor(column * columnWidth),
            y = Math.floor((row + 1 - to) * rowHeight);
        pen.fillStyle = colour;
        pen.fillRect(
            x,
            y,
            Math.max(Math.floor((column + 1) * columnWidth) - x - gapX, least),
            Math.max(Math.floor((row + 1 - from) * rowHeight) - y - gapY, least),
        );
        if (text && columnWidth > 58 && rowHeight * (to - from) > 15) {
            pen.fillStyle = from || to < 1 ? themeColour("ink") : inks[Number(strength > 0.62)];
            pen.fillText(text, x + columnWidth / 2, y + (rowHeight * (to - from)) / 2);
        }
    }
    const step = roundStep(Math.max(1, (7 * mostOf(columns, text => text.length) + 14) / columnWidth));
    pen.fillStyle = themeColour("muted");
    for (let column = 0; column < columns.length; column += step) {
        const half = pen.measureText(columns[column]).width / 2;
        pen.fillText(columns[column], clamp((column + 0.5) * columnWidth, half, width - half), height + 12);
    }
}

/** @param {GridOptions} grid */
function gridPlot(grid) {
    const {label, columns, rows, rowHeight, cells, describe, pick} = grid;
    cells.sort((a, b) => a.strength - b.strength);
    const {canvas} = makeCanvas(label, rows.length * rowHeight + AXIS_HEIGHT, (pen, width) =>
        paintGrid(pen, width, grid),
    );
    const marker = element("div.marker.cell", {hidden: true}),
        cursor = {row: 0, column: 0};
    /** @param {number} row @param {number} column */
    const moveTo = (row, column) => {
        cursor.row = clamp(row, 0, rows.length - 1);
        cursor.column = clamp(column, 0, columns.length - 1);
        marker.hidden = false;
        Object.assign(marker.style, {
            left: cssPercent(cursor.column / columns.length),
            top: `${cursor.row * rowHeight}px`,
            width: cssPercent(1 / columns.length),
            height: `${rowHeight}px`,
        });
        return describe(cursor.row, cursor.column);
    };
    /**
     * Of the cells that share a pixel, it takes the one that shows.
     * @param {MouseEvent} event
     */
    const point = ({offsetX: x, offsetY: y}) => {
        const columnWidth = canvas.clientWidth / columns.length;
        const row = Math.floor(y / rowHeight),
            column = Math.floor(x / columnWidth);
        const near =
            columnWidth > 3
                ? []
                : cells.filter(
                      cell =>
                          Math.abs((cell.column + 0.5) * columnWidth - x) < 2 &&
                          Math.abs((cell.row + 0.5) * rowHeight - y) <= Math.max(rowHeight / 2, 2),
                  );
        return moveTo(near[near.length - 1]?.row ?? row, near[near.length - 1]?.column ?? column);
    };
    /** @param {number} down @param {number} right */
    const step = (down, right) => () =>
        showTipBelow(moveTo(cursor.row + down, cursor.column + right), marker);
    const leap = Math.ceil(columns.length / 10);

    addTip(canvas, point);
    canvas.addEventListener("click", event => {
        point(event);
        pick?.(cursor.row, cursor.column);
    });
    for (const name of ["pointerleave", "blur"]) canvas.addEventListener(name, () => (marker.hidden = true));
    onKeys(canvas, {
        ArrowLeft: step(0, -1),
        ArrowRight: step(0, 1),
        ArrowUp: step(-1, 0),
        ArrowDown: step(1, 0),
        PageUp: step(0, -leap),
        PageDown: step(0, leap),
        Enter: () => pick?.(cursor.row, cursor.column),
    });
    const labelStep = roundStep(Math.max(1, 18 / rowHeight));
    const labels = rows
        .filter((_, row) => row % labelStep === 0)
        .map((text, at) => {
            const height = Math.min(labelStep, rows.length - at * labelStep) * rowHeight;
            return element(
                "div",
                {style: `height: ${height}px; line-height: ${Math.max(rowHeight, 12)}px`},
                text,
            );
        });
    return element("div.grid", element("div.grid-labels", labels), element("div.plot", canvas, marker));
}
