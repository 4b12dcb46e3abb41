// Headless Chromium, watched for console errors and for requests that leave the page's own server.

import assert from "node:assert/strict";
import { mkdirSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { after } from "node:test";
import { PATIENCE_MS } from "./programs.js";

export const perfettoCheck = createRequire(import.meta.url)("../../perfetto-check");

const browser = await perfettoCheck.launchChromium();
after(() => browser.close());

/**
 * Opens an address. Requests are let through only to it and to `others`; the rest never leave the
 * browser. `assertClean` fails if there was one, or a console error.
 */
export async function visit(test, address, { others = [], ...options } = {}) {
  const viewport = { width: 1400, height: 1000 };
  const context = await browser.newContext({ viewport, serviceWorkers: "block", ...options });
  test.after(() => context.close());
  const problems = [];
  await context.route(
    (url) => ![address, ...others].some((allowed) => url.href.startsWith(allowed)),
    (route) => {
      problems.push(`request to ${route.request().url()}`);
      return route.abort();
    },
  );
  await context.routeWebSocket(/./, (socket) => {
    problems.push(`socket to ${socket.url()}`);
    return socket.close();
  });
  const page = await context.newPage();
  page.setDefaultTimeout(PATIENCE_MS);
  page.on("pageerror", (error) => problems.push(error.stack));
  page.on("console", (message) => message.type() === "error" && problems.push(message.text()));
  await page.goto(address);
  return { page, assertClean: () => assert.deepEqual(problems, []) };
}

export function section(page, name) {
  return page.getByRole("region", { name, exact: true });
}

/** Waits for the drawing that an input has asked for. */
export function painted(page) {
  return page.evaluate(
    () => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))),
  );
}

/** Leaves a picture for people to look at, where SCREENSHOTS names a folder. */
export async function screenshot(page, name) {
  const folder = process.env.SCREENSHOTS;
  if (!folder) return;
  mkdirSync(folder, { recursive: true });
  await page.evaluate(() => scrollTo(0, 0));
  await page.screenshot({ path: join(folder, `${name}.png`), fullPage: true });
}
