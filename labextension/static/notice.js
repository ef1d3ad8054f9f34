// What stands by a cell that failed for want of the cells above it.

import { addStyle } from "./style.js";

const STYLE = `
.kimi-return {
  display: flex; flex-wrap: wrap; align-items: center; gap: 6px 16px; padding: 8px 12px;
  margin: 6px 0 0 calc(var(--jp-cell-prompt-width) + var(--jp-cell-collapser-width));
  border-left: 3px solid var(--jp-brand-color1); border-radius: 4px; scroll-margin: 5em;
  background: var(--jp-layout-color2); color: var(--jp-ui-font-color0);
  font: var(--jp-ui-font-size1) / 1.5 var(--jp-ui-font-family);
}
.kimi-return div { flex: 1 1 24em; }
.kimi-return p { margin: 0; }
.kimi-return p + p { color: var(--jp-ui-font-color1); }
.kimi-return p:first-child { font-weight: 600; }
.kimi-return button {
  padding: 5px 12px; border: 0; border-radius: 6px; font: inherit; cursor: pointer;
  background: var(--md-blue-700, #1976d2); color: white;
}
.kimi-return button:disabled { opacity: 0.6; cursor: progress; }
@media print { .kimi-return { display: none; } }`;

/**
 * @param {import("./words.js").Speaker} say
 * @param {import("./returning.js").Plan} plan
 */
function wordsFor(say, { cells: { length: count }, asks, endsInPause }) {
  if (endsInPause) {
    return {
      effect: say(
        "A new kernel has no pause either. The button asks the question above again, which costs money if you are live. When it pauses, read the call, then run this cell.",
      ),
      label: say("Run the cells above, up to the pause"),
    };
  }
  return {
    effect: asks
      ? say(
          "A new kernel starts empty. One of the cells to run asks Kimi again, which costs money if you are live.",
        )
      : say(
          "A new kernel starts empty. The button leaves the %%kimi cells above as they are, and runs the other code, with any requests that it sends.",
        ),
    label:
      count === 1
        ? say("Run 1 cell above, then this one")
        : say("Run {count} cells above, then this one", { count }),
  };
}

/**
 * @param {import("./words.js").Speaker} say
 * @param {string} name What is missing.
 * @param {import("./returning.js").Plan} plan
 * @param {() => void} onPress
 */
export function drawNotice(say, name, plan, onPress) {
  addStyle("kimi-return-style", STYLE);
  const cause = say("“{name}” comes from a cell above that has yet to run in this kernel.", {
    name,
  });
  const { effect, label } = wordsFor(say, plan);
  const text = document.createElement("div");
  for (const textContent of [cause, effect]) {
    text.append(Object.assign(document.createElement("p"), { textContent }));
  }
  const button = Object.assign(document.createElement("button"), { textContent: label });
  button.dataset.lmSuppressShortcuts = "true"; // Or Lab would take Enter, to edit the cell.
  button.onclick = () => {
    Object.assign(button, { disabled: true, textContent: say("Running…") });
    onPress();
  };
  const notice = Object.assign(document.createElement("div"), {
    className: "kimi-return",
    role: "alert",
  });
  notice.append(text, button);
  return notice;
}
