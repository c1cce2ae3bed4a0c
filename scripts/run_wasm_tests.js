// Runs a test binary built for wasm32-unknown-unknown. That target cannot print, so a failure shows as a trap,
// with the test's name in the stack.
const { readFileSync } = require("node:fs");

Error.stackTraceLimit = 40;
const { exports: tests } = new WebAssembly.Instance(new WebAssembly.Module(readFileSync(process.argv[2])));
process.exitCode = tests.main(0, 0);
