// What a file gets: readable stand-ins for our widgets, and the cards that a queued run cleared.

import { htmlOf, isCard, isCode, markOf, widgetOf, withoutWidget } from "./outputs.js";

/** @param {import("./outputs.js").Output[]} outputs */
function asSaved(outputs) {
  return outputs
    .map((output) => (widgetOf(output) ? withoutWidget(output) : output))
    .filter((output) => !markOf(output).widget || htmlOf(output));
}

/** @param {import("./page.js").Page} page */
export function saveReadably(page) {
  const toJSON = page.model.toJSON.bind(page.model);
  page.model.toJSON = () => {
    const notebook = /** @type {any} */ (toJSON());
    if (!page.isOurs) return notebook;
    page.cells.forEach((cell, index) => {
      if (!isCode(cell)) return;
      const saved = notebook.cells[index];
      saved.outputs = asSaved(saved.outputs);
      const { outputs, trusted } = page.cardsOf(cell);
      if (outputs.length && !saved.outputs.some(isCard)) {
        saved.outputs.push(...outputs);
        saved.metadata.trusted &&= trusted;
      }
    });
    return notebook;
  };
}
