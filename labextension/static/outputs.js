// Our outputs in a cell: cards, which carry a record, and widgets, which need their kernel.

/**
 * @typedef {import("@jupyterlab/cells").ICellModel} Cell
 * @typedef {import("@jupyterlab/cells").ICodeCellModel} CodeCell
 * @typedef {{output_type: string, data?: any, metadata?: any, [field: string]: any}} Output
 */

const WIDGET_VIEW = "application/vnd.jupyter.widget-view+json";
const CARD_START = '<div class="kimi-card"';

/**
 * @param {Cell | undefined} cell
 * @returns {cell is CodeCell}
 */
export const isCode = (cell) => cell?.type === "code";

/**
 * @param {Cell} cell
 * @returns {Output[]}
 */
export const outputsOf = (cell) => (isCode(cell) ? cell.outputs.toJSON() : []);

/** @param {Output} output */
export const markOf = (output) => output.metadata?.kimi_nb ?? {};

/** @param {Output} output */
export const htmlOf = (output) => [output.data?.["text/html"] ?? ""].flat().join("");

/**
 * Empty for a card with no record, and undefined for any other output.
 * @param {Output} output
 * @returns {string | undefined}
 */
export function keyOf(output) {
  const { key, record } = markOf(output);
  if (record !== undefined) return String(key);
  return htmlOf(output).startsWith(CARD_START) ? "" : undefined;
}

/** @param {Output[]} outputs */
export const keysOf = (outputs) => outputs.flatMap((output) => keyOf(output) ?? []);

/** @param {Output} output */
export const isCard = (output) => keyOf(output) !== undefined;

/** @param {Output} output */
export const isOurs = (output) => isCard(output) || "widget" in Object(markOf(output));

/**
 * The id of the widget that this output views, if it is one of ours.
 * @param {Output} output
 * @returns {string | undefined}
 */
export const widgetOf = (output) => output.data?.[WIDGET_VIEW] && markOf(output).widget;

/**
 * @typedef {{id: string, keys: string[], widgets: string[]}} Summary
 * @type {WeakMap<Cell, Summary | undefined>}
 */
const summaries = new WeakMap();

/**
 * Kept until the cell's outputs change, because each run needs that of every cell.
 * @param {Cell} cell
 * @returns {Summary}
 */
export function summaryOf(cell) {
  const kept = summaries.get(cell);
  if (kept) return kept;
  if (!summaries.has(cell) && isCode(cell)) {
    cell.outputs.changed.connect(() => summaries.set(cell, undefined));
  }
  const outputs = outputsOf(cell);
  const widgets = outputs.flatMap((output) => widgetOf(output) ?? []);
  const summary = { id: cell.id, keys: keysOf(outputs), widgets };
  summaries.set(cell, summary);
  return summary;
}

/**
 * What stands in for a widget that has no kernel.
 * @param {Output} output
 * @returns {Output}
 */
export function withoutWidget(output) {
  const { widget, instead, of } = markOf(output);
  const data = instead ? { "text/html": instead } : {};
  return { output_type: "display_data", data, metadata: { kimi_nb: { widget, of } } };
}

/**
 * Outputs are replaced and never removed, which would upset Lab's count of them.
 * @param {Iterable<Cell>} cells
 * @param {(output: Output) => Output | undefined} replacement
 */
export function replaceOutputs(cells, replacement) {
  for (const cell of cells) {
    if (!isCode(cell)) continue;
    outputsOf(cell).forEach((output, index) => {
      const other = replacement(output);
      if (other) cell.outputs.set(index, other);
    });
  }
}

/**
 * Lab draws no widget in an untrusted cell. Trusting one is safe if it holds no one's HTML.
 * @param {CodeCell} cell
 * @param {Output[]} ours As the kernel has just drawn them.
 * @param {boolean} wipe
 */
export function putOutputs(cell, ours, wipe) {
  const others = wipe ? [] : outputsOf(cell).filter((output) => !isOurs(output));
  cell.outputs.clear();
  if (!others.some((output) => output.data)) cell.trusted = true;
  for (const output of [...others, ...ours]) cell.outputs.add(output);
}
