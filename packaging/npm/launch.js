#!/usr/bin/env node
// Runs the program from the one platform package that npm installed beside this one.
"use strict";

const { spawn } = require("node:child_process");

const platform = `${process.platform}-${process.arch}`;
const windows = process.platform === "win32";

function fail(reason) {
  console.error(`socratic-shell: ${reason}`);
  process.exit(1);
}

let program;
try {
  program = require.resolve(`@socratic-shell/${platform}/socratic-shell${windows ? ".exe" : ""}`);
} catch {
  fail(`the package @socratic-shell/${platform} is not installed; install it too, or install again without --omit=optional`);
}
const args = process.argv.slice(2);

// Where Node.js can hand its process over, none of it stays in memory, and signals arrive directly.
if (!windows && process.execve) {
  process.execve(program, [program, ...args], process.env);
}

const child = spawn(program, args, { stdio: "inherit" });
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) {
  // On Windows the console signals the child too, and kill would deny it a clean exit.
  process.on(signal, () => windows || child.kill(signal));
}
child.on("error", (error) => fail(`cannot run ${program}: ${error.message}`));
child.on("exit", (code, signal) => process.exit(code ?? 128 + require("node:os").constants.signals[signal]));
