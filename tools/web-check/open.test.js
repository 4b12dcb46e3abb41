import assert from "node:assert/strict";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { get } from "node:http";
import { join } from "node:path";
import { after, test } from "node:test";
import { perfettoCheck, screenshot, visit } from "./support/browser.js";
import { folder, startServer, traceCli, until } from "./support/programs.js";
import { writeTrace } from "./support/traces.js";

const perfetto = await perfettoCheck.serve(perfettoCheck.webRoot());
after(() => perfetto.close());
const origin = `http://127.0.0.1:${perfetto.address().port}`;
// This copy of the UI tries to fetch a trace by itself unless its address names a page.
const ui = `${origin}/?testing=1#!/viewer`;
const starts = writeTrace("trace.json", { frames: 40, hitches: { 80: "shadows" } });

/** Opens a trace, and returns the frame in which Perfetto has loaded it. */
async function openInPerfetto(t, ...args) {
  const server = await startServer(t, ["open", ...args, "--ui", ui]);
  // Perfetto looks for other servers of its own accord. Those requests are stopped, and not counted.
  const { page } = await visit(t, server.address, { others: [`${origin}/`] });
  await until(() => page.frames().some((frame) => frame.url().startsWith(origin)));
  const frame = page.frames().find((frame) => frame.url().startsWith(origin));
  await frame.waitForFunction(() => window.app?.trace && !window.app.isLoadingTrace);
  assert.deepEqual(await server.exited, [0, null], "trace-cli exits once it has served the trace");
  assert.equal(await frame.locator(".pf-modal-dialog").count(), 0);
  return frame;
}

function slices(frame, where) {
  return frame.evaluate(async (where) => {
    const rows = await window.app.trace.engine.query(`select id from slice where ${where}`);
    return rows.numRows();
  }, where);
}

/** What Perfetto has in view, in microseconds, once it has zoomed in. */
async function visibleWindow(frame) {
  await frame.waitForFunction(() => window.app.trace.timeline.visibleWindow.duration < 50e6);
  await frame.evaluate(() => window.waitForPerfettoIdle());
  return frame.evaluate(() => {
    const { start, end } = window.app.trace.timeline.visibleWindow.toTimeSpan();
    return [start, end].map((ns) => Number(ns) / 1000);
  });
}

test("the trace reaches the real Perfetto, which lands on the frame", async (t) => {
  const frame = await openInPerfetto(t, "trace.json", "--frame", "80");
  assert.equal(await slices(frame, "name = 'opaque'"), 40);
  const [from, to] = await visibleWindow(frame);
  assert.ok(from > starts.get(79) && from <= starts.get(80), `the view starts at ${from}`);
  assert.ok(to > starts.get(81) && to < starts.get(82), `the view ends at ${to}`);
  await frame.getByText("passes").first().waitFor();
  await screenshot(frame.page(), "open");
});

test("it lands on the last frame of a trace in epoch times", async (t) => {
  const event = (n) => ({
    ph: "X",
    name: "frame",
    pid: 1,
    tid: 1,
    ts: 17e14 + n * 9000,
    dur: 8000,
  });
  writeFileSync(
    join(folder, "epoch.json"),
    JSON.stringify(Array.from({ length: 20 }, (_, n) => event(n))),
  );
  const frame = await openInPerfetto(t, "epoch.json", "--frame", "19");
  assert.deepEqual(await visibleWindow(frame), [19 * 9000 - 400, 19 * 9000 + 8000]);
});

test("a cut file, which Perfetto refuses, is repaired on the way", async (t) => {
  const text = readFileSync(join(folder, "trace.json"), "utf8");
  const cut = text.slice(0, text.indexOf('"frame":90'));
  writeFileSync(join(folder, "cut.json.part"), cut);
  const frame = await openInPerfetto(t, "cut.json.part");
  assert.equal(await slices(frame, "name = 'opaque'"), 30);
});

test("the server wants its token and a loopback host, and serves nothing else", async (t) => {
  const { address, child } = await startServer(t, ["open", "trace.json", "--ui", ui]);
  const { hostname, port, pathname } = new URL(address);
  assert.equal(hostname, "127.0.0.1");
  assert.match(pathname, /^\/[0-9a-f]{32}\/$/);
  const status = (path, host = `127.0.0.1:${port}`) =>
    new Promise((resolve, reject) => {
      const request = get({ hostname, port, path, headers: { host } });
      request.on("response", (response) => resolve(response.resume().statusCode));
      request.on("error", reject);
    });
  assert.equal(await status("/"), 403);
  assert.equal(await status("/trace"), 403);
  assert.equal(await status("//trace"), 403);
  assert.equal(await status(`/${"0".repeat(32)}/trace`), 403);
  assert.equal(await status(`${pathname}trace`, `other.invalid:${port}`), 403);
  assert.equal(await status(`${pathname}trace`, `localhost.other.invalid:${port}`), 403);
  assert.equal(await status(`${pathname}../trace.json`), 404);
  assert.equal(await status(pathname, `localhost:${port}`), 200);
  assert.equal(child.exitCode, null);

  const other = await startServer(t, ["open", "trace.json", "--ui", ui]);
  assert.notEqual(new URL(other.address).pathname, pathname);
});

test("the browser is given the address, and without one the user is", async (t) => {
  const [browser, told] = [join(folder, "browser"), join(folder, "told")];
  writeFileSync(browser, `#!/bin/sh\necho "$1" > "${told}.new" && mv "${told}.new" "${told}"\n`, {
    mode: 0o755,
  });
  const { address } = await startServer(t, ["open", "trace.json", "--ui", ui], browser);
  await until(() => existsSync(told));
  assert.equal(readFileSync(told, "utf8").trim(), address);

  const server = await startServer(t, ["open", "trace.json", "--ui", ui], join(folder, "absent"));
  await until(() => server.stderr.includes("No browser could be started"));
});

test("bad input exits 2 before anything is served", () => {
  for (const [args, message] of [
    [["absent.json", "--ui", ui], /absent\.json/],
    [["trace.json", "--ui", ui, "--frame", "5"], /no frame 5.*60 to 99/],
    [["trace.json", "--ui", "javascript:void(0)"], /http/],
  ]) {
    const { status, stdout, stderr } = traceCli("open", ...args, "--no-browser");
    assert.deepEqual([status, stdout], [2, ""]);
    assert.match(stderr, message);
  }
});
