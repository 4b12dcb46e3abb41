// Light and dark. The style sheet owns the colours, and canvases read them from it.

import { symbolButton } from "./dom.js";

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
/** @type {Map<string, string>} */
const variables = new Map();
/** @type {(() => void)[]} */
const listeners = [];

/** @param {boolean} dark */
function apply(dark) {
  document.documentElement.dataset.theme = dark ? "dark" : "light";
  variables.clear();
  for (const listener of listeners) listener();
}

apply(prefersDark.matches);
prefersDark.addEventListener("change", () => apply(prefersDark.matches));

/**
 * The value of a CSS variable.
 * @param {string} name
 */
export function css(name) {
  const value =
    variables.get(name) ?? getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
  variables.set(name, value);
  return value;
}

/**
 * The font for text on a canvas.
 * @param {number} [scale] Canvas pixels to a CSS pixel.
 */
export function canvasFont(scale = 1) {
  return `${11 * scale}px ${css("font")}`;
}

/** @param {() => void} listener */
export function onThemeChange(listener) {
  listeners.push(listener);
}

export function themeButton() {
  const toggle = () => apply(document.documentElement.dataset.theme !== "dark");
  return symbolButton("◐", "Switch between light and dark", toggle);
}
