// Runs a test binary built for wasm32-unknown-unknown. That target cannot print, so a failure shows as a trap. The
// test harness has by then written the panic's message to memory, where this finds it.
const { readFileSync } = require("node:fs");

const { exports: tests } = new WebAssembly.Instance(new WebAssembly.Module(readFileSync(process.argv[2])));
try {
  process.exitCode = tests.main(0, 0);
} catch (trap) {
  const messages = Buffer.from(tests.memory.buffer).toString("latin1").match(/panicked at \S+:\d+:\d+:\n[ -~\n]+/g);
  console.error(messages?.at(-1) ?? trap);
  process.exitCode = 1;
}
