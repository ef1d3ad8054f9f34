import { offerCopying } from "./copying.js";
import { highlightPrompts } from "./highlight.js";
import { Page } from "./page.js";
import { WayBack } from "./returning.js";
import { saveReadably } from "./saving.js";
import { loadChinese } from "./words.js";

/**
 * @param {typeof import("@jupyterlab/notebook")} lab
 * @param {typeof import("@jupyterlab/apputils")} utilities
 * @returns {import("@jupyterlab/application").JupyterFrontEndPlugin<void>}
 */
export function plugin({ INotebookTracker, NotebookActions }, { Clipboard }) {
  /** @type {WeakMap<object, Page>} By the notebook's model, which its views share. */
  const pages = new WeakMap();
  /** @type {WeakMap<object, WayBack>} By the view. */
  const waysBack = new WeakMap();
  return {
    id: "kimi-nb:page",
    description: "Tells a kimi_nb kernel what stands on the page.",
    autoStart: true,
    requires: [INotebookTracker],
    /** @param {import("@jupyterlab/notebook").INotebookTracker} tracker */
    activate(_, tracker) {
      void loadChinese();
      tracker.widgetAdded.connect((_, panel) => {
        const { content, context } = panel;
        waysBack.set(content, new WayBack(panel, NotebookActions));
        offerCopying(content, Clipboard.copyToSystem); // It needs no https.
        if (pages.has(context.model)) return;
        const page = new Page(context);
        pages.set(context.model, page);
        saveReadably(page);
        highlightPrompts(context.model);
      });
      NotebookActions.executionScheduled.connect((_, { notebook, cell }) => {
        if (notebook.model) pages.get(notebook.model)?.beforeRun(cell.model);
        waysBack.get(notebook)?.dismiss();
      });
      NotebookActions.executed.connect((_, { notebook, cell, error }) => {
        void waysBack.get(notebook)?.afterRun(cell, error);
      });
      NotebookActions.outputCleared.connect((_, { notebook, cell }) => {
        if (notebook.model) pages.get(notebook.model)?.afterClear(cell.model);
        waysBack.get(notebook)?.dismiss();
      });
    },
  };
}
