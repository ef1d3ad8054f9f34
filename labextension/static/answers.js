// What the kernel can ask of the page, or have it do. It alone decides what any of it means.

import { htmlOf, isCode, isOurs, keyOf, markOf, outputsOf, putOutputs } from "./outputs.js";

/**
 * @typedef {import("./page.js").Page} Page
 * @typedef {import("./outputs.js").Output} Output
 */

const MADE_BY = "kimi_nb_code";
const READABLE = ["text/plain", "text/markdown", "image/png", "image/jpeg"];

/**
 * Any other image is only named. HTML can be large, so it goes only where the text is a bare repr.
 * @param {Output} output
 */
function readable(output) {
  if (!output.data) return output;
  const isBare = /^(<.*>)?$/.test([output.data["text/plain"] ?? ""].flat().join(""));
  const kinds = isBare ? [...READABLE, "text/html"] : READABLE;
  const data = Object.entries(output.data)
    .filter(([kind]) => kinds.includes(kind) || kind.startsWith("image/"))
    .map(([kind, value]) => [kind, kinds.includes(kind) ? [value].flat().join("") : ""]);
  return { data: Object.fromEntries(data) };
}

/** @type {Record<string, (page: Page, order: any) => unknown>} */
export const QUESTIONS = {
  present: (page) => ({ outline: page.outline(), edits: Object.fromEntries(page.edits) }),

  records(page, { keys }) {
    const wanted = new Set(keys);
    const found = new Map();
    for (const cell of page.cells) {
      const { outputs, trusted } = page.cardsOf(cell);
      for (const output of outputs) {
        if (!wanted.delete(keyOf(output))) continue;
        const untrusted = trusted ? undefined : htmlOf(output);
        found.set(keyOf(output), { record: markOf(output).record, untrusted });
      }
    }
    return Object.fromEntries(found);
  },

  cells(page, { ids, madeBy }) {
    return page.cells
      .filter((cell) => (ids ? ids.includes(cell.id) : cell.getMetadata(MADE_BY)?.cell === madeBy))
      .map((cell) => ({
        id: cell.id,
        source: cell.sharedModel.getSource(),
        digest: cell.getMetadata(MADE_BY)?.digest ?? "",
        isQueued: page.runs.has(cell.id),
      }));
  },

  above(page, order) {
    return page.cells.slice(0, Math.max(0, page.indexOf(order.cell))).map((cell) => ({
      id: cell.id,
      type: cell.type,
      trusted: cell.trusted,
      source: cell.sharedModel.getSource(),
      outputs: outputsOf(cell)
        .filter((output) => !isOurs(output))
        .map(readable),
    }));
  },
};

/** @param {Omit<Output, "output_type">} output */
const displayed = (output) => ({ output_type: "display_data", ...output });

/** @type {Record<string, (page: Page, order: any) => void>} */
export const ACTIONS = {
  /** Make a cell show these cards. With a source, the cell was lost too. */
  put(page, { cell: id, outputs, wipe, source, below }) {
    if (source !== undefined && !page.cell(id)) {
      page.model.sharedModel.insertCell(page.indexOf(below) + 1, { cell_type: "code", id, source });
    }
    const [cell, run] = [page.cell(id), page.runs.get(id)];
    if (run && !run.hasStarted) run.cleared = { outputs: outputs.map(displayed), trusted: true };
    else if (isCode(cell)) putOutputs(cell, outputs.map(displayed), Boolean(wipe));
  },

  /** Add a panel, in the place of what stood in for an earlier one. */
  add(page, { cell: id, output }) {
    const cell = page.cell(id);
    if (!isCode(cell)) return;
    page.dropStandIns(markOf(output).of);
    page.widgets.add(markOf(output).widget);
    cell.outputs.add(displayed(output));
  },

  /** What a click prints belongs to this cell. */
  route(page, { cell, request }) {
    page.routes.set(request, cell);
  },

  /** The kernel has dealt with the cards that this run cleared, unless it says to restore them. */
  ended(page, { cell, restore }) {
    const run = page.runs.get(cell);
    if (!run?.hasStarted) return;
    if (restore) page.restore(cell, run);
    run.cleared = { outputs: [], trusted: true };
  },

  code(page, { cell: id, source, digest, replaced }) {
    const made = { cell: id, digest };
    const old = replaced && page.cell(replaced.id);
    if (isCode(old) && old.sharedModel.getSource() === replaced.source) {
      old.clearExecution();
      old.sharedModel.setSource(source);
      old.setMetadata(MADE_BY, made);
    } else {
      const index = page.indexOf(id) + 1 || page.cells.length;
      const metadata = { [MADE_BY]: made, trusted: true };
      page.model.sharedModel.insertCell(index, { cell_type: "code", source, metadata });
    }
  },
};
