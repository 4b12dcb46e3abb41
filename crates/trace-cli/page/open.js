// Hands one trace to the Perfetto UI, in a frame that fills the window.

const status = /** @type {HTMLElement} */ (document.querySelector("[role=status]"));
const frame = /** @type {HTMLIFrameElement} */ (document.querySelector("iframe"));
/** @type {{title: string, ui: string}} */
const { title, ui } = JSON.parse(document.querySelector("#data")?.textContent ?? "");
const { origin } = new URL(ui);
const PATIENCE_MS = 10_000;

/** Resolves once Perfetto listens. Messages sent before that are lost. */
function perfettoReady() {
  return new Promise((resolve) => {
    const pings = setInterval(() => frame.contentWindow?.postMessage("PING", "*"), 100);
    const warning = setTimeout(() => {
      status.textContent = `Perfetto has not answered at ${origin}. Check the network, or name another copy with --ui.`;
    }, PATIENCE_MS);
    addEventListener("message", (event) => {
      if (event.data !== "PONG" || event.origin !== origin) return;
      clearInterval(pings);
      clearTimeout(warning);
      resolve(undefined);
    });
  });
}

async function handOver() {
  document.title = `${title} · Perfetto`;
  status.textContent = `Opening ${title} in Perfetto…`;
  frame.addEventListener("load", () => frame.focus());
  frame.src = ui;
  // trace-cli exits once it has served the trace, so the trace is fetched only when it can be shown.
  await perfettoReady();
  const response = await fetch("trace");
  if (!response.ok) throw new Error(await response.text());
  const buffer = await response.arrayBuffer();
  const perfetto = { buffer, title, fileName: title };
  frame.contentWindow?.postMessage({ perfetto }, origin, [buffer]);
  status.hidden = true;
}

handOver().catch((error) => {
  status.textContent = `The trace did not arrive (${error}). Run trace-cli open again.`;
});

export {};
