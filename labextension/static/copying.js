// A card's buttons. A cell gets them when the pointer or the focus comes to it, so a page pays nothing.

import { isCode, markOf } from "./outputs.js";
import { addStyle } from "./style.js";
import { speaker } from "./words.js";

/** @typedef {(text: string) => void} Copy */

const DONE_MS = 1500;
const STYLE = `
.kimi-copy { position: relative; }
.kimi-copy button {
  position: absolute; top: 4px; right: 4px; z-index: 1; padding: 1px 8px; opacity: 0;
  border: 1px solid var(--jp-border-color2); border-radius: 6px; cursor: pointer;
  background: var(--jp-layout-color1); color: var(--jp-ui-font-color1);
  font: var(--jp-ui-font-size1) var(--jp-ui-font-family); user-select: none;
}
.kimi-copy button::before { content: attr(aria-label); }
.kimi-copy:has(+ .kimi-footer) button { position: static; float: right; margin: 3px 0 0 8px; }
.kimi-card:hover .kimi-copy:has(+ .kimi-footer, + pre:hover) button,
.kimi-copy:has(+ .kimi-worked) button { position: static; float: right; margin: 0; opacity: 1; }
.kimi-worked ~ * { clear: right; }
.kimi-copy button:is(:hover, :focus-visible) { opacity: 1; }
@media print { .kimi-copy { display: none; } }`;

/** @type {WeakSet<Element>} */
const equipped = new WeakSet();

/**
 * Its words are drawn by the style, so that they stay out of selections and of Lab's search.
 * @param {string} label
 * @param {string} done
 * @param {() => void} action
 */
function copyButton(label, done, action) {
  const button = document.createElement("button");
  button.ariaLabel = label;
  button.ariaLive = "polite";
  button.dataset.lmSuppressShortcuts = "true"; // Or Lab would take Enter, to edit the cell.
  button.onclick = () => {
    action();
    button.focus(); // Copying selects the whole page for a moment.
    button.ariaLabel = done;
    setTimeout(() => button.setAttribute("aria-label", label), DONE_MS);
  };
  const holder = Object.assign(document.createElement("div"), { className: "kimi-copy" });
  holder.append(button);
  return holder;
}

/**
 * The Markdown of the turn's final message. Empty if it has none yet, or no sound record.
 * @param {import("./outputs.js").Output} output
 * @returns {string}
 */
function answerOf(output) {
  try {
    const { message, calls } = JSON.parse(markOf(output).record).entry.turn.rounds.at(-1);
    return calls.length || typeof message.content !== "string" ? "" : message.content;
  } catch {
    return "";
  }
}

/**
 * @param {Element} card
 * @param {string} answer
 * @param {Copy} copy
 * @param {Copy} addCell
 */
function equip(card, answer, copy, addCell) {
  equipped.add(card);
  addStyle("kimi-copy-style", STYLE);
  const footer = card.querySelector(".kimi-footer");
  const isChinese = /\p{Script=Han}/u.test(footer?.firstElementChild?.textContent ?? "");
  const say = speaker(isChinese);
  for (const code of card.querySelectorAll(".kimi-answer pre")) {
    code.before(copyButton(say("Copy code"), say("Copied"), () => copy(code.textContent ?? "")));
  }
  const worked = card.querySelector(".kimi-worked:not(details *)");
  const code = worked?.querySelector("pre")?.textContent ?? "";
  worked?.before(copyButton(say("Add as a cell"), say("Added"), () => addCell(code)));
  if (answer) footer?.before(copyButton(say("Copy answer"), say("Copied"), () => copy(answer)));
}

/**
 * @param {import("@jupyterlab/notebook").Notebook} notebook
 * @param {Element} node Of a cell.
 * @param {Element} card
 */
function outputOf(notebook, node, card) {
  const cell = notebook.widgets.find((widget) => widget.node === node);
  if (!isCode(cell?.model)) return undefined;
  const { outputArea } = /** @type {import("@jupyterlab/cells").CodeCell} */ (cell);
  const index = outputArea.widgets.findIndex((widget) => widget.node.contains(card));
  return cell.model.outputs.get(index)?.toJSON();
}

/**
 * @param {import("@jupyterlab/notebook").Notebook} notebook
 * @param {Element} node Of a cell.
 * @param {string} source
 */
function addCellBelow(notebook, node, source) {
  const index = notebook.widgets.findIndex((widget) => widget.node === node) + 1;
  const metadata = { trusted: true };
  notebook.model?.sharedModel.insertCell(index, { cell_type: "code", source, metadata });
}

/**
 * @param {import("@jupyterlab/notebook").Notebook} notebook
 * @param {Copy} copy
 */
export function offerCopying(notebook, copy) {
  /** @param {Event} event */
  const arrive = ({ target }) => {
    const cell = target instanceof Element && target.closest(".jp-CodeCell");
    if (!cell) return;
    for (const card of cell.querySelectorAll(".kimi-card:not(.kimi-card *)")) {
      if (equipped.has(card)) continue;
      const output = outputOf(notebook, cell, card);
      const addCell = (/** @type {string} */ code) => addCellBelow(notebook, cell, code);
      equip(card, output ? answerOf(output) : "", copy, addCell);
    }
  };
  notebook.node.addEventListener("pointerover", arrive);
  notebook.node.addEventListener("focusin", arrive);
}
