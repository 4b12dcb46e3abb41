// One small plot for each counter.

import uPlot from "uplot";
import { card, h } from "./dom.js";
import { bytes, count, figure, tick } from "./format.js";
import { WHOLE_STEPS, axis, createPlot } from "./plot.js";
import { css } from "./theme.js";
import { showTooltip } from "./tooltip.js";

/** @import { Counter } from "./types.js" */

const BYTE_STEPS = Array.from({ length: 64 }, (_, power) => 2 ** power);
const VALUE_STEPS = WHOLE_STEPS.flatMap((step) => [step / 1e12, step, step * 1e12]).sort(
  (a, b) => a - b,
);

function counterPlot() {
  let isBytes = false;
  /**
   * Memory is drawn from zero, so that a few bytes do not look like a leak.
   * @type {uPlot.Range.Function}
   */
  const range = (_plot, min, max) =>
    isBytes ? [0, 1.1 * max || 1] : uPlot.rangeNum(min, max, 0.1, true);
  /** @type {(value: number) => string} */
  const show = (value) => (isBytes ? bytes : Number.isInteger(value) ? count : figure)(value);
  const title = h("strong");
  const compact = new Intl.NumberFormat("en-US", {
    notation: "compact",
    maximumSignificantDigits: 4,
  });
  const summary = h("span", { class: "hint" });
  const container = h("div", { class: "plot", role: "img" });
  const plot = createPlot(
    container,
    {
      height: 116,
      padding: [8, 12, 0, 0],
      scales: { x: { time: false }, y: { range } },
      cursor: { y: false },
      axes: [
        axis({
          grid: { show: false },
          space: 70,
          values: (_, times) => times.map((s) => `${tick(s)} s`),
        }),
        axis({
          size: 66,
          incrs: () => (isBytes ? BYTE_STEPS : VALUE_STEPS),
          space: 26,
          values: (_, values) => values.map(isBytes ? bytes : compact.format),
        }),
      ],
      series: [
        {},
        {
          stroke: () => css("cpu"),
          fill: () => `${css("cpu")}18`,
          width: 1.5,
          paths: uPlot.paths.stepped?.({ align: 1 }),
          points: { space: 30, size: 4 },
        },
      ],
    },
    ({ data: [seconds, values] }, index, at) =>
      showTooltip(at, title.title, [[`At ${figure(seconds[index])} s`, show(values[index] ?? 0)]]),
  );
  return {
    element: h("figure", {}, h("figcaption", {}, title, summary), container),
    /** @param {Counter} counter */
    update({ name, bytes: inBytes, seconds, values, min, max }) {
      isBytes = inBytes;
      title.textContent = title.title = container.ariaLabel = name.replace(" (bytes)", "");
      summary.textContent = show(min) === show(max) ? show(min) : `${show(min)} to ${show(max)}`;
      plot.setData([seconds, values]);
    },
  };
}

export function countersCard() {
  // Plots are used again by position, so a game that keeps naming new counters makes no more.
  /** @type {ReturnType<typeof counterPlot>[]} */
  const plots = [];
  const grid = h("div", { class: "counters" });
  const element = card("Counters", [], grid);

  return {
    element,
    /** @param {Counter[]} counters */
    update(counters) {
      element.hidden = counters.length === 0;
      while (plots.length < counters.length) {
        plots.push(counterPlot());
        grid.append(plots[plots.length - 1].element);
      }
      plots.forEach((plot, index) => {
        plot.element.hidden = index >= counters.length;
        if (index < counters.length) plot.update(counters[index]);
      });
    },
  };
}
