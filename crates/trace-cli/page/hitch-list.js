// The frames worth a look: each hitch, worst first, and a typical frame to set beside them.

import { card, fill, h, shortcut, swatch } from "./dom.js";
import { count, time } from "./format.js";

/** @import { TraceView } from "./types.js" */

const MOST_LISTED = 200;

/** @param {(frame: number) => void} choose */
export function hitchList(choose) {
  /** @type {TraceView | undefined} */
  let view;
  /** @type {number | undefined} */
  let selected;
  let listed = "";
  const total = h("span", { class: "hint" });
  const list = h("div", { class: "hitches" });
  const jump = (/** @type {"slowest_frame" | "typical_frame"} */ key) => () => {
    const frame = view?.[key];
    if (typeof frame === "number") choose(frame);
  };
  const element = card(
    "Hitches",
    [h("div", { class: "tools" }, total)],
    list,
    h(
      "footer",
      {},
      h("button", { click: jump("slowest_frame") }, "Slowest frame"),
      h("button", { click: jump("typical_frame") }, "Typical frame"),
    ),
  );
  element.classList.add("hitch-list");
  shortcut(element, "h", () => {
    const frames = view?.diagnosis.hitches.map(({ frame }) => frame) ?? [];
    if (frames.length) choose(frames[(frames.indexOf(selected ?? -1) + 1) % frames.length]);
  });

  function markSelected() {
    for (const button of list.querySelectorAll("button")) {
      button.ariaCurrent = button.value === String(selected) ? "true" : null;
    }
  }

  return {
    element,
    /** @param {TraceView} next */
    update(next) {
      view = next;
      const hitches = next.diagnosis.hitches.slice(0, MOST_LISTED);
      const cut = hitches.length < next.diagnosis.hitch_count;
      total.textContent = cut
        ? `worst ${hitches.length} of ${count(next.diagnosis.hitch_count)}`
        : hitches.length > 1
          ? "worst first"
          : "";
      // A button that is replaced between press and release loses its click.
      const listing = JSON.stringify(hitches.map(({ frame, cause }) => [frame, cause]));
      if (listing === listed) return;
      listed = listing;
      const buttons = hitches.map(({ frame, ms, side, cause, triggered }) =>
        h(
          "button",
          { value: String(frame), click: () => choose(frame) },
          h("strong", { title: cause }, cause),
          h("b", {}, time(ms)),
          h("span", {}, swatch(side), `${side.toUpperCase()} · frame ${frame}`),
          triggered && h("span", { class: "tag", title: "It triggered this dump" }, "trigger"),
        ),
      );
      fill(list, ...(buttons.length ? buttons : [h("p", { class: "empty" }, "No hitches")]));
      markSelected();
    },
    /** @param {number} frame */
    mark(frame) {
      selected = frame;
      markSelected();
    },
  };
}
