// The body of a %%kimi cell is prose.

const PROMPT = /^(?:[ \t]*(?:#.*)?\n)*[ \t]*%%kimi(?!\S)/;
const MARKDOWN = "text/x-ipythongfm";

/** @param {import("@jupyterlab/cells").ICellModel} cell */
function follow(cell) {
  if (cell.type !== "code") return;
  let language = cell.mimeType;
  const choose = () => {
    if (cell.mimeType !== MARKDOWN) language = cell.mimeType; // Lab sets it for each new kernel.
    cell.mimeType = PROMPT.test(cell.sharedModel.getSource()) ? MARKDOWN : language;
  };
  // Later, so that every other listener hears of Lab's change before ours.
  cell.mimeTypeChanged.connect(() => queueMicrotask(() => cell.isDisposed || choose()));
  cell.sharedModel.changed.connect((_, change) => change.sourceChange && choose());
  choose();
}

/** @param {import("@jupyterlab/notebook").INotebookModel} model */
export function highlightPrompts(model) {
  for (const cell of model.cells) follow(cell);
  model.cells.changed.connect((_, { type, newValues }) => {
    if (type === "add") newValues.forEach(follow);
  });
}
