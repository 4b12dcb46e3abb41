// Runs the binaries under test, in a folder that is removed afterwards.

import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";

/** Long enough for a loaded machine. Nothing here is a test of speed. */
export const PATIENCE_MS = 120_000;

export const folder = realpathSync(mkdtempSync(join(tmpdir(), "web-check-")));
process.on("exit", () => rmSync(folder, { recursive: true, force: true }));
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(1));

export function binary(variable) {
  assert.ok(process.env[variable], `${variable} must name a binary`);
  return resolve(process.env[variable]);
}

export function traceCli(...args) {
  const options = { cwd: folder, encoding: "utf8", timeout: PATIENCE_MS, maxBuffer: 1 << 28 };
  return spawnSync(binary("TRACE_CLI"), args, options);
}

/** Runs trace-cli, which must succeed, and returns its stdout. */
export function succeed(...args) {
  const { status, stdout, stderr } = traceCli(...args);
  assert.equal(status, 0, stderr);
  return stdout;
}

/** Starts a program that ends with the test at the latest. */
function start(test, program, args, env) {
  const child = spawn(program, args, { cwd: folder, env: { ...process.env, ...env } });
  const started = { child, stderr: "", exited: once(child, "exit") };
  child.stderr.on("data", (text) => (started.stderr += text));
  const stop = () => child.kill("SIGKILL");
  test.after(stop);
  process.on("exit", stop);
  return started;
}

/** Starts `open` or `live`, and waits for its address. It never starts a real browser. */
export async function startServer(test, args, browser) {
  const flags = browser ? [] : ["--no-browser"];
  const server = start(test, binary("TRACE_CLI"), [...args, ...flags], { BROWSER: browser });
  for await (const address of createInterface(server.child.stdout)) {
    return Object.assign(server, { address });
  }
  assert.fail(`trace-cli printed no address: ${server.stderr}`);
}

export const SMALL_SCENE = ["--count", "200", "--size", "64x64", "--warm", "0", "--pace", "60"];

/** Starts a many_cubes that listens, and waits until it answers. */
export async function startGame(test, ...flags) {
  const args = [...SMALL_SCENE, "--headless-bench", "1000000", ...flags];
  const game = start(test, binary("MANY_CUBES"), args, {
    AMORIS_TRACE: "listen",
    AMORIS_AA: "off",
  });
  game.pid = String(game.child.pid);
  await until(() => {
    assert.equal(game.child.exitCode, null, game.stderr);
    return traceCli("attach", game.pid, "--frames", "2", "-o", "first.json").status === 0;
  });
  return game;
}

export async function until(condition) {
  const deadline = Date.now() + PATIENCE_MS;
  while (!(await condition())) {
    assert.ok(Date.now() < deadline, `never true: ${condition}`);
    await sleep(100);
  }
}
