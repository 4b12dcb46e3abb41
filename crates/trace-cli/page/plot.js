// uPlot, dressed in the page's theme and kept as wide as its container.

import uPlot from "uplot";
import { tick } from "./format.js";
import { canvasFont, css, onThemeChange } from "./theme.js";
import { hideTooltip } from "./tooltip.js";

/**
 * @param {uPlot.Axis} [options]
 * @returns {uPlot.Axis}
 */
export function axis(options) {
  return {
    stroke: () => css("muted"),
    font: canvasFont(),
    grid: { stroke: () => css("grid"), width: 1 },
    ticks: { show: false },
    size: 26,
    values: (_plot, splits) => splits.map(tick),
    ...options,
  };
}

/** Steps for an axis of whole numbers, such as frames. */
export const WHOLE_STEPS = Array.from({ length: 36 }, (_, index) => {
  return [1, 2, 5][index % 3] * 10 ** Math.floor(index / 3);
});

/**
 * @param {HTMLElement} container
 * @param {Omit<uPlot.Options, "width">} options
 * @param {(plot: uPlot, index: number, at: {x: number, y: number}) => void} hover
 */
export function createPlot(container, options, hover) {
  const empty = /** @type {uPlot.AlignedData} */ (
    options.series.map(() => /** @type {number[]} */ ([]))
  );
  const plot = new uPlot({ width: 300, legend: { show: false }, ...options }, empty, container);
  plot.over.addEventListener("mousemove", (event) => {
    const index = plot.cursor.idx;
    if (typeof index === "number") hover(plot, index, { x: event.clientX, y: event.clientY });
  });
  plot.over.addEventListener("mouseleave", hideTooltip);
  new ResizeObserver(() => {
    const width = container.clientWidth;
    if (width && width !== plot.width) plot.setSize({ width, height: options.height });
  }).observe(container);
  onThemeChange(() => plot.redraw(false));
  return plot;
}

/**
 * Draws over a plot in CSS pixels, from the top left corner of its data area.
 * @param {uPlot} plot
 * @param {(context: CanvasRenderingContext2D, width: number, height: number) => void} draw
 */
export function overlay(plot, draw) {
  const { ctx: context, bbox } = plot;
  const scale = uPlot.pxRatio;
  context.save();
  context.translate(bbox.left, bbox.top);
  context.scale(scale, scale);
  context.font = canvasFont();
  context.lineWidth = 1;
  context.setLineDash([]);
  context.textBaseline = "middle";
  draw(context, bbox.width / scale, bbox.height / scale);
  context.restore();
}

/**
 * A straight line, sharp when it is level or upright.
 * @param {CanvasRenderingContext2D} context
 * @param {string} colour
 * @param {number[]} ends The first end's x and y, then the second's.
 * @param {number[]} [dash]
 */
export function rule(context, colour, ends, dash = []) {
  const [x0, y0, x1, y1] = ends.map((value) => Math.round(value) + 0.5);
  context.strokeStyle = css(colour);
  context.setLineDash(dash);
  context.beginPath();
  context.moveTo(x0, y0);
  context.lineTo(x1, y1);
  context.stroke();
  context.setLineDash([]);
}
