// Counts primes in the main thread and in a worker, then runs a child.
const { Worker, isMainThread, parentPort } = require("worker_threads");

function countPrimes(limit) {
    let count = 0;
    for (let n = 2; n < limit; n++) {
        let d = 2;
        while (d * d <= n && n % d) d++;
        count += d * d > n;
    }
    return count;
}

if (isMainThread) {
    new Worker(__filename).on("message", count => {
        console.log(count, require("child_process").execSync("echo child").toString());
    });
    console.log(countPrimes(2e6));
} else {
    parentPort.postMessage(countPrimes(2e6));
}
