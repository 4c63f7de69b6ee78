/* The calls on files, pipes and sockets. */

/** @type {Section} */
const filesSection = {
    id: "files",
    title: "Files",
    // libc reads a few bytes unseen for any program that asks how many CPUs there are.
    hasData: rowsOf("io-sites").length > 0 || rowsOf("files").some((row) => row.read_bytes + row.written_bytes > 65536),
    render(chosen) {
        const traffic = ["reads", "read_bytes", "writes", "written_bytes", "opens", "time_s", "sync_s", "metadata_s"];
        const ranks = rowsOf("io-ranks").length > 1;
        const spread = ranks ? ["ranks", "rank_max_s"] : [];
        const site = ["call", "function", "file", "line", "mpi_call", "count", "read_bytes", "written_bytes", "time_s", "path"];
        const about = "Wall time, summed over threads and ranks.";
        return [
            viewCard(chosen, "files", {title: "Files", about}, {columns: ["path", ...traffic, ...spread], rows: 10}),
            viewCard(chosen, "io-sites", {title: "Call sites"}, {columns: site, rows: 10}),
            ranks && viewCard(chosen, "io-ranks", {title: "Ranks"}, {columns: ["step", "rank", ...traffic], rows: 8}),
            viewCard(chosen, "io-sizes", {title: "Sizes of reads and writes"}, {rows: 10}),
        ];
    },
};

addSubject({name: "io", sections: [filesSection]});
