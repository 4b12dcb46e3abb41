// Side B against side A: the verdict, each row's interval, and the distributions overlaid.

import { distributionCard } from "./distribution.js";
import { card, facts, h, swatch } from "./dom.js";
import { ABSENT, cell, change, counted, percent, plain, signed, time } from "./format.js";
import { PLOTTED } from "./metrics.js";
import { GROUP_TITLES, rowName } from "./row-tables.js";
import { tile, warningList } from "./summary.js";
import { along, sortableTable } from "./table.js";

/** @import { Child } from "./dom.js" */
/** @import { Column } from "./table.js" */
/** @import { Change, Comparison, Diff, Group, Side, Verdict } from "./types.js" */

/** @type {Group[]} */
const GROUPS = ["frame", "gpu", "cpu"];
const HEADLINES = {
  slower: "B is slower",
  faster: "B is faster",
  equivalent: "No difference that matters",
  inconclusive: "Inconclusive",
};
const SIGNS = { slower: "▲", faster: "▼", equivalent: "=", inconclusive: "?" };
const METHODS = {
  bootstrap: "Intervals come from resampling blocks of frames. Noise between runs is not measured.",
  runs: "Each run counts once. Intervals are t-intervals on the logarithms of the runs' medians.",
  pairs:
    "Runs are compared in pairs. Intervals are t-intervals on the logarithms of their medians.",
};
const WIDER = "Those above hold together 98% of the time, so they are wider than those below.";
/** The changes at which an interval's axis may end. */
const REACHES = [0.02, 0.05, 0.1, 0.2, 0.5, 1];

/** @param {Verdict} verdict */
function badge(verdict) {
  return h("span", { class: `badge ${verdict}` }, `${SIGNS[verdict]} ${verdict}`);
}

/** @param {Change} row */
function intervalText({ interval, delta_interval: deltas }) {
  if (interval) return interval.map(change).join(" to ");
  return deltas ? `${deltas.map((delta) => signed(delta, cell)).join(" to ")} ms` : ABSENT;
}

/**
 * A row's ratio and its interval, on an axis from `-reach` to `+reach`.
 * @param {Change} row
 * @param {number} reach
 * @param {number} tolerance
 */
function intervalPlot({ ratio, interval, verdict }, reach, tolerance) {
  const at = (/** @type {number} */ value) => 0.5 + (value - 1) / (2 * reach);
  const between = (/** @type {number[]} */ [low, high]) =>
    `left: ${along(at(low))}; right: ${along(1 - at(high))}`;
  const beyond = ratio !== null && Math.abs(ratio - 1) > reach;
  return h(
    "div",
    { class: `interval-plot ${verdict}` },
    h("u", { style: between([1 - tolerance, 1 + tolerance]) }),
    interval && h("s", { style: between(interval) }),
    ratio !== null &&
      h("b", {
        class: beyond && (ratio > 1 ? "above" : "below"),
        style: `left: ${along(at(ratio))}`,
      }),
  );
}

/**
 * @param {Comparison} comparison
 * @param {Group} group
 * @param {(label: string) => void} showDistribution
 */
function changeTable({ diff, histograms }, group, showDistribution) {
  const rows = Object.entries(diff.diff[group]).map(([name, row]) => ({ name, ...row }));
  if (rows.length === 0) return undefined;
  const ends = rows.flatMap(({ ratio, interval }) => interval ?? [ratio ?? 1]);
  const furthest = ends.reduce((most, end) => Math.max(most, Math.abs(end - 1)), diff.tolerance);
  const reach = REACHES.find((reach) => reach >= furthest) ?? 1;
  const label = (/** @type {number} */ value) =>
    h(
      "span",
      {},
      signed(value * 100, (size) => `${size}%`),
    );
  /** @type {Column<Change & {name: string}>[]} */
  const columns = [
    {
      title: "Name",
      kind: "name",
      key: (row) => row.name,
      cell: ({ name }) =>
        Object.hasOwn(histograms[group], name)
          ? h(
              "button",
              { click: () => showDistribution(distributionLabel(group, name)) },
              rowName(group, name),
            )
          : rowName(group, name),
    },
    { title: "A, ms", key: (row) => row.a, cell: (row) => cell(row.a) },
    { title: "B, ms", key: (row) => row.b, cell: (row) => cell(row.b) },
    { title: "B − A", key: (row) => row.delta, cell: (row) => signed(row.delta, cell) },
    {
      title: "Change",
      key: (row) => row.ratio,
      cell: ({ ratio }) => (ratio === null ? ABSENT : change(ratio)),
    },
    {
      title: "Change and its interval",
      heading: h("div", { class: "scale" }, label(-reach), label(0), label(reach)),
      kind: "graphic",
      cell: (row) => intervalPlot(row, reach, diff.tolerance),
    },
    { title: "95% interval", kind: "range", cell: intervalText },
    {
      title: "Verdict",
      kind: "word",
      key: (row) => row.verdict,
      cell: (row) => badge(row.verdict),
    },
  ];
  const table = sortableTable(columns, {});
  table.update(rows);
  return card(GROUP_TITLES[group], [], table.element);
}

/**
 * @param {Group} group
 * @param {string} name
 */
function distributionLabel(group, name) {
  return group === "frame" ? name : `${group.toUpperCase()}: ${name}`;
}

/** @param {Comparison} comparison */
function overlaid({ diff, histograms }) {
  const distribution = distributionCard(["A", "B"], 220);
  distribution.update(
    GROUPS.flatMap((group) =>
      Object.entries(histograms[group]).map(([name, histogram]) => {
        const { a, b } = diff.diff[group][name];
        const marks = [
          { label: `A ${time(a)}`, ms: a },
          { label: `B ${time(b)}`, ms: b },
        ];
        return { label: distributionLabel(group, name), histogram, colours: ["a", "b"], marks };
      }),
    ),
  );
  const first = PLOTTED.findLast(({ name }) => Object.hasOwn(histograms.frame, name));
  if (first) distribution.choose(first.name);
  return distribution;
}

/** @param {Diff} diff */
function differences({ settings, added, removed }) {
  const values = (/** @type {unknown[]} */ list) =>
    list.map((value) => (value === null ? "unset" : plain(value))).join(", ");
  /** @type {[Child, Child][]} */
  const pairs = settings.map(({ key, a, b }) => [key, `${values(a)} → ${values(b)}`]);
  for (const { name, ms } of added) pairs.push([name, `only in B, ${time(ms)}`]);
  for (const { name, ms } of removed) pairs.push([name, `only in A, ${time(ms)}`]);
  const none = h("p", { class: "empty" }, "The same settings, spans and passes");
  const element = card("What differs", [], pairs.length ? facts(pairs) : none);
  element.classList.add("differences");
  return element;
}

/**
 * @param {string} letter
 * @param {string} name
 * @param {Side} side
 * @returns {[Child, Child]}
 */
function describeSide(letter, name, { runs, frames, adapter, backend }) {
  const about = [counted(runs.length, "run"), counted(frames, "frame"), adapter, backend].filter(
    Boolean,
  );
  return [
    h("span", {}, swatch(letter.toLowerCase()), letter),
    h("span", {}, h("b", {}, name), h("br"), about.join(" · ")),
  ];
}

/**
 * @param {[string, string]} names
 * @param {Comparison} comparison
 */
export function comparisonPage(names, comparison) {
  const { diff, omissions } = comparison;
  const tiles = PLOTTED.flatMap(({ name, label }) => {
    const row = diff.diff.frame[name];
    if (!row) return [];
    const value = row.ratio === null ? signed(row.delta, time) : change(row.ratio);
    return [
      tile(
        h("span", {}, label, badge(row.verdict)),
        value,
        `${time(row.a)} → ${time(row.b)} · interval ${intervalText(row)}`,
      ),
    ];
  });
  const headline = HEADLINES[diff.headline.verdict];
  const distribution = overlaid(comparison);
  const showDistribution = (/** @type {string} */ label) => {
    distribution.choose(label);
    distribution.element.scrollIntoView({ block: "nearest" });
  };
  const band = `The shaded band around zero is the tolerance, ±${percent(diff.tolerance)}.`;
  return h(
    "div",
    { class: "stack" },
    h(
      "section",
      { class: "summary", "aria-label": "Summary" },
      h(
        "div",
        { class: "verdict" },
        h(
          "div",
          {},
          h("h1", {}, headline),
          h("p", {}, diff.headline.summary.replace(`${headline}: `, "")),
          h("p", { class: "hint" }, `${METHODS[diff.method]} ${WIDER}`),
        ),
        h(
          "aside",
          { class: "sides" },
          facts([describeSide("A", names[0], diff.a), describeSide("B", names[1], diff.b)]),
        ),
      ),
      tiles.length > 0 && h("div", { class: "tiles" }, ...tiles),
      warningList(diff.warnings),
    ),
    h("div", { class: "columns" }, distribution.element, differences(diff)),
    ...GROUPS.map((group) => changeTable(comparison, group, showDistribution)),
    h("div", { class: "omissions" }, ["Figures are medians.", band, ...omissions].join(" ")),
  );
}
