import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { painted, screenshot, section, visit } from "./support/browser.js";
import { folder, succeed, traceCli } from "./support/programs.js";
import { HTML_NAME, writeTrace } from "./support/traces.js";

function report(t, args, options) {
  succeed("report", ...args, "-o", "report.html");
  return visit(t, pathToFileURL(join(folder, "report.html")).href, options);
}

const firstCells = (table) => table.locator("tbody td:first-child").allInnerTexts();
const frameTitle = (page) => section(page, "Frame").locator("h2").innerText();

/** Clicks the frame chart at a share of its width. */
async function clickChart(page, share) {
  const plot = section(page, "Frame times").locator(".u-over");
  const position = { x: (await plot.boundingBox()).width * share, y: 100 };
  await plot.hover({ position });
  await plot.click({ position });
}

test("the report of one trace", async (t) => {
  const hitches = { 100: "physics", 200: "shadows", 300: "preempted" };
  const settings = { [HTML_NAME]: HTML_NAME, notes: [HTML_NAME], events_dropped: 7 };
  writeTrace("one.json", { hitches, settings });
  const stats = JSON.parse(succeed("stats", "one.json", "--format", "json"));
  const { page, assertClean } = await report(t, ["one.json"]);
  const frame = section(page, "Frame");
  const canvas = frame.locator("canvas");
  const tooltip = page.getByRole("tooltip");
  const picture = () => painted(page).then(() => canvas.evaluate((each) => each.toDataURL()));

  await t.test("opens with the verdict, figures, device, settings and warnings", async () => {
    assert.equal(await page.locator("h1").innerText(), "GPU-bound");
    const text = await section(page, "Summary").textContent();
    const median = stats.rows.frame["GPU active"].median.toFixed(2);
    const warnings = stats.warnings.map(({ message }) => message);
    assert.ok(warnings.length >= 2);
    for (const part of ["Made-up GPU", "±2.50 µs", "1280 × 720", `${median} ms`, ...warnings]) {
      assert.ok(text.includes(part), `${part} is not in ${text}`);
    }
    await screenshot(page, "report-light");
  });

  await t.test("a hitch leads to its frame, with the cause on top", async () => {
    for (const [id, cause] of Object.entries(hitches)) {
      await section(page, "Hitches")
        .getByRole("button", { name: `frame ${id}` })
        .click();
      assert.equal(await frameTitle(page), `Frame ${id}`);
      assert.match(await frame.locator(".remark").innerText(), new RegExp(cause));
      if (cause !== "preempted") assert.ok((await firstCells(frame)).slice(0, 2).includes(cause));
    }
    assert.match(await frame.locator(".legend").innerText(), /Preempted[^]*Submit/);
  });

  await t.test("the chart chooses frames, zooms, and counts those over a budget", async () => {
    const chart = section(page, "Frame times");
    await clickChart(page, (150 - 60) / 299);
    assert.match(await frameTitle(page), /^Frame (149|150|151)$/);
    assert.match(await tooltip.innerText(), /Frame interval[^]*CPU work[^]*GPU active/);
    assert.equal(await chart.locator(".over-budget").innerText(), "3 over (1.0%)");
    await chart.getByLabel("Frame budget").selectOption("30 fps budget");
    assert.equal(await chart.locator(".over-budget").innerText(), "none over");

    const { x, y, width } = await chart.locator(".u-over").boundingBox();
    await page.mouse.move(x + width * 0.6, y + 50);
    await page.mouse.down();
    await page.mouse.move(x + width * 0.7, y + 50, { steps: 4 });
    await page.mouse.up();
    await clickChart(page, 0.5);
    assert.match(await frameTitle(page), /^Frame 25\d$/);
    await chart.getByRole("button", { name: "Show all" }).click();
    await section(page, "Distribution").getByLabel("Distribution of").selectOption("CPU work");
  });

  await t.test("the timeline has tooltips, zoom, pan and search", async () => {
    await page.getByRole("button", { name: "Typical frame" }).click();
    const whole = await picture();
    const { x, y, width, height } = await canvas.boundingBox();
    await page.mouse.move(x + width * 0.75, y + height - 16);
    assert.match(await tooltip.innerText(), /^opaque[^]*Usual\s+2\.[34]\d ms[^]*Difference/);

    await page.keyboard.down("Control");
    await page.mouse.wheel(0, -100);
    await page.keyboard.up("Control");
    await page.mouse.move(x + 400, y + 10);
    const zoomed = await picture();
    assert.notEqual(zoomed, whole);
    await page.mouse.down();
    await page.mouse.move(x + 600, y + 10, { steps: 4 });
    await page.mouse.up();
    assert.notEqual(await picture(), zoomed);
    await frame.getByRole("button", { name: "Fit" }).click();
    assert.equal(await picture(), whole);

    await frame.getByRole("searchbox").fill("PHYS");
    assert.equal(await frame.getByRole("status").innerText(), "1 match");
    assert.notEqual(await picture(), whole);
    await page.keyboard.press("Enter");
    assert.match(await tooltip.innerText(), /^physics[^]*bodies\s+42/);
  });

  await t.test("the keyboard reaches frames, hitches and slices", async () => {
    await frame.getByRole("searchbox").fill("");
    await section(page, "Frame times").getByRole("application").press("Home");
    for (const key of ["ArrowRight", "]", "]", "["]) await page.keyboard.press(key);
    assert.equal(await frameTitle(page), "Frame 62");
    await page.keyboard.press("h");
    assert.match(await frameTitle(page), /^Frame [123]00$/);
    await canvas.press("ArrowRight");
    await canvas.press("ArrowRight");
    assert.match(await tooltip.innerText(), /^update/);
  });

  await t.test("tables sort, and counters are drawn", async () => {
    const passes = section(page, "GPU passes");
    assert.deepEqual(await firstCells(passes), ["opaque", "shadows", "post", "cull"]);
    await passes.getByRole("button", { name: "Max" }).click();
    assert.deepEqual(await firstCells(passes), ["shadows", "opaque", "post", "cull"]);
    await passes.getByRole("button", { name: "Name" }).click();
    assert.deepEqual(await firstCells(passes), ["cull", "opaque", "post", "shadows"]);
    assert.match(await section(page, "Counters").innerText(), /visible cubes\s+900 to 969/);
  });

  await t.test("a name that is HTML stays text", async () => {
    assert.ok((await firstCells(section(page, "CPU spans"))).includes(HTML_NAME));
    await frame.getByRole("searchbox").fill("<img");
    await page.keyboard.press("Enter");
    assert.equal(await tooltip.locator("strong").innerText(), HTML_NAME);
    assert.equal(await page.locator("img").count(), 0);
    assert.equal(await page.title(), "one.json · Amoris Profiler");
    await frame.getByRole("searchbox").fill("");
  });

  await t.test("dark repaints the canvases too", async () => {
    const light = await picture();
    await page.getByRole("button", { name: "light and dark" }).click();
    assert.equal(await page.locator("html").getAttribute("data-theme"), "dark");
    assert.notEqual(await picture(), light);
    await screenshot(page, "report-dark");
  });

  assertClean();
  const html = readFileSync(join(folder, "report.html"), "utf8");
  assert.ok(html.includes("Leon Sorokin"), "uPlot's licence travels with it");
  assert.ok(!html.includes(folder), "a report names no folder");
});

test("the comparison of two folders", async (t) => {
  for (const seed of [1, 2, 3, 4]) {
    writeTrace(`a/${seed}.json`, { seed, settings: { quality: "low" } });
    writeTrace(`b/${seed}.json`, {
      seed: seed + 9,
      opaque: 2700,
      settings: { quality: HTML_NAME },
    });
  }
  const { diff } = JSON.parse(succeed("diff", "a", "b", "--format", "json"));
  const { page, assertClean } = await report(t, ["a", "b"], { colorScheme: "dark" });
  assert.equal(await page.locator("h1").innerText(), "B is slower");
  assert.ok((await section(page, "What differs").innerText()).includes(`low → ${HTML_NAME}`));

  const row = section(page, "GPU passes").getByRole("row", { name: "opaque" });
  const [low, high] = diff.gpu.opaque.interval.map(
    (ratio) => `+${(100 * ratio - 100).toFixed(1)}%`,
  );
  assert.ok((await row.innerText()).includes(`${low} to ${high}`));
  const [zero, interval] = await Promise.all(
    ["u", "s"].map((part) => row.locator(part).boundingBox()),
  );
  assert.ok(interval.x > zero.x + zero.width, "the interval is drawn beyond the tolerance");

  await row.getByRole("button").click();
  const distribution = section(page, "Distribution");
  assert.equal(await distribution.getByLabel("Distribution of").inputValue(), "GPU: opaque");
  await distribution.locator(".u-over").hover({ position: { x: 200, y: 100 } });
  assert.match(await page.getByRole("tooltip").innerText(), /A\s+[1-9]\d* frames[^]*B\s+0 frames/);
  await screenshot(page, "comparison-dark");

  await page.getByRole("button", { name: /^B: / }).click();
  assert.equal(await page.locator("h1").innerText(), "GPU-bound");
  await page.getByRole("button", { name: "Comparison" }).click();
  assert.equal(await page.locator("h1").innerText(), "B is slower");
  assertClean();
});

test("100,000 frames make a page under 10 MB that keeps every frame's figures", async (t) => {
  writeTrace("long.json", { frames: 100_000, first: 0, hitches: { 77_777: "shadows" } });
  const { page, assertClean } = await report(t, ["long.json"]);
  assert.ok(statSync(join(folder, "report.html")).size < 10_000_000);
  const frame = section(page, "Frame");
  assert.equal(await frameTitle(page), "Frame 77777");
  assert.ok(await frame.locator("canvas").isVisible());
  assert.match(await page.locator(".omissions").innerText(), /figures of all 100,?000 frames/);

  await section(page, "Frame times").getByRole("application").press("End");
  while (await frame.locator("canvas").isVisible()) await page.keyboard.press("[");
  assert.match(await frame.innerText(), /GPU active\s+3\.\d\d ms[^]*trace-cli open/);
  await screenshot(page, "report-long");
  await frame.getByRole("button", { name: "nearest kept" }).click();
  assert.ok(await frame.locator("canvas").isVisible());
  assertClean();
});

test("timelines that do not compress still make a page under 10 MB", () => {
  const events = Array.from({ length: 300 }, (_, n) => {
    const args = { noise: randomBytes(45_000).toString("base64") };
    return { ph: "X", name: "frame", pid: 1, tid: 1, ts: n * 1000, dur: 900, args };
  });
  writeFileSync(join(folder, "noise.json"), JSON.stringify(events));
  succeed("report", "noise.json", "-o", "noise.html");
  assert.ok(statSync(join(folder, "noise.html")).size < 10_000_000);
});

test("a trace without frames gets its slices, and frames once they are named", async (t) => {
  const events = [0, 1, 2, 3, 4].map((n) => ({
    ph: "X",
    name: "tick",
    pid: 1,
    tid: 1,
    ts: n * 1000,
    dur: 900,
  }));
  writeFileSync(join(folder, "foreign.json"), JSON.stringify(events));
  const bare = await report(t, ["foreign.json"]);
  assert.equal(await bare.page.locator("h1").innerText(), "No frames");
  assert.match(await section(bare.page, "Slices").innerText(), /tick\s+4\.500\s+4\.500\s+5/);
  bare.assertClean();
  const named = await report(t, ["foreign.json", "--frame", "tick"]);
  assert.match(await frameTitle(named.page), /^Frame \d$/);
  named.assertClean();
});

test("bad input exits 2, and nothing is replaced", () => {
  writeTrace("input.json", { frames: 3 });
  writeTrace("runs/1.json", { frames: 3 });
  writeFileSync(join(folder, "old.html"), "old");
  for (const [args, message] of [
    [["absent.json", "-o", "old.html"], /absent\.json/],
    [["input.json", "-o", "./input.json"], /is an input/],
    [["input.json", "runs", "-o", "runs/1.json"], /is an input/],
  ]) {
    const { status, stderr } = traceCli("report", ...args);
    assert.equal(status, 2);
    assert.match(stderr, message);
  }
  assert.equal(readFileSync(join(folder, "old.html"), "utf8"), "old");
  succeed("stats", "input.json");
});
