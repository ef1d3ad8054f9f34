// The way back into a notebook whose kernel is new: a notice by the cell that failed, with a button.

import { drawNotice } from "./notice.js";
import { isCard, isCode, outputsOf } from "./outputs.js";
import { lackInError, lackInVerdict, planFor, supplies } from "./planning.js";
import { read } from "./reading.js";
import { speaker } from "./words.js";

/**
 * @typedef {import("@jupyterlab/cells").CodeCell} CodeCell
 * @typedef {import("./planning.js").Lack} Lack
 * @typedef {{cells: CodeCell[], asks: boolean, endsInPause: boolean}} Plan
 */

const MAY_FAIL = ["exercise", "raises-exception"];
const CHINESE = /^[^#\n]*(?:(?:KimiMagics|settings)\.language\s*=\s*["']zh["']|\bcheck_zh\b)/m;

/** @param {CodeCell} cell */
const sourceOf = (cell) => cell.model.sharedModel.getSource();

/** @param {CodeCell} cell */
const tagsOf = (cell) => /** @type {string[]} */ (cell.model.getMetadata("tags") ?? []);

/** @param {CodeCell} cell */
const errorOf = (cell) => outputsOf(cell.model).find((output) => output.output_type === "error");

/** @param {CodeCell} cell A check reports an error in its verdict, and raises none. */
function verdictsOf(cell) {
  if (!/\bcheck(?:_zh)?\(/.test(sourceOf(cell))) return "";
  const shown = outputsOf(cell.model).filter((output) => !isCard(output));
  return shown.flatMap((output) => output.data?.["text/plain"] ?? []).join("\n");
}

/**
 * IPython's own history knows, whatever the page has been through. Before 9 it keeps no errors.
 * @param {import("./page.js").Kernel} kernel
 * @param {CodeCell[]} cells
 * @param {string} name If the kernel has it after all, there is no answer.
 * @returns {Promise<import("./planning.js").Past[] | undefined>}
 */
async function pastOf(kernel, cells, name) {
  const pasts = `(lambda history: (lambda failed: " ".join(
    {None: "never", True: "failed", False: "ran"}[failed.get(source.strip())]
    for source in ${JSON.stringify(cells.map(sourceOf))}
  ))({
    source.strip(): count in getattr(history, "exceptions", ())
    for count, source in enumerate(history.input_hist_raw)
  }))(get_ipython().history_manager) if ${JSON.stringify(name)} not in get_ipython().user_ns else ""`;
  const request = { code: "", silent: true, store_history: false, user_expressions: { pasts } };
  const reply = await kernel.requestExecute(request).done.catch(() => undefined);
  if (!reply || reply.content.status === "error") return undefined;
  if (reply.content.status !== "ok") return pastOf(kernel, cells, name); // Queued behind the failure.
  const { data } = /** @type {any} */ (reply.content.user_expressions.pasts ?? {});
  return data?.["text/plain"].match(/\w+/g);
}

export class WayBack {
  /** @type {HTMLElement | undefined} A notebook has one, which is no part of its model. */
  notice;
  isRunning = false;

  /**
   * @param {import("@jupyterlab/notebook").NotebookPanel} panel
   * @param {typeof import("@jupyterlab/notebook").NotebookActions} actions
   */
  constructor(panel, actions) {
    this.notebook = panel.content;
    this.session = panel.sessionContext;
    this.actions = actions;
  }

  get cells() {
    return /** @type {CodeCell[]} */ (this.notebook.widgets.filter(({ model }) => isCode(model)));
  }

  /** The user has gone on in their own way. */
  dismiss() {
    if (!this.isRunning) this.notice?.remove();
  }

  /**
   * @param {import("@jupyterlab/cells").Cell} ran
   * @param {{errorName?: string, errorValue?: string} | null | undefined} error
   */
  async afterRun(ran, error) {
    if (this.isRunning || !isCode(ran.model)) return;
    const cell = /** @type {CodeCell} */ (ran);
    const lack = error
      ? lackInError(`${error.errorName}: ${error.errorValue}`, sourceOf(cell))
      : lackInVerdict(verdictsOf(cell));
    const plan = lack && (await this.plan(cell, lack));
    if (!plan) return;
    if (cell.isPlaceholder()) await this.notebook.scrollToCell(cell); // Lab has yet to draw it.
    this.show(cell, lack, plan);
  }

  /**
   * @param {CodeCell} cell
   * @param {Lack} lack
   * @returns {Promise<Plan | undefined>}
   */
  async plan(cell, lack) {
    const [all, kernel] = [this.cells, this.session.session?.kernel];
    const above = all.slice(0, Math.max(0, all.indexOf(cell))).filter((c) => sourceOf(c).trim());
    if (!kernel || !all.some((other) => /\bkimi_nb\b/.test(sourceOf(other)))) return undefined;
    if (!above.some((other) => supplies(sourceOf(other), lack))) return undefined;
    const pasts = await pastOf(kernel, above, lack.name);
    if (!pasts || [cell, ...above].some((other) => other.isDisposed)) return undefined;
    const facts = above.map((other, place) => ({
      source: sourceOf(other),
      tags: tagsOf(other),
      hasCard: outputsOf(other.model).some(isCard),
      past: pasts[place] === "ran" && errorOf(other) ? "failed" : pasts[place],
    }));
    const plan = planFor(facts, sourceOf(cell), lack);
    return plan && { ...plan, cells: plan.places.map((place) => above[place]) };
  }

  /**
   * @param {CodeCell} cell
   * @param {Lack} lack
   * @param {Plan} plan
   */
  show(cell, lack, plan) {
    const say = speaker(this.cells.some((other) => CHINESE.test(sourceOf(other))));
    this.notice?.remove();
    this.notice = drawNotice(say, lack.name, plan, async () => {
      const present = await this.plan(cell, lack); // The page may have changed since.
      if (!present) this.dismiss();
      else if (present.asks !== plan.asks) this.show(cell, lack, present);
      else await this.catchUp(present.endsInPause ? present.cells : [...present.cells, cell]);
    });
    cell.node.querySelector(".jp-Cell-inputWrapper")?.after(this.notice);
    this.notice.scrollIntoView({ block: "nearest" });
  }

  /**
   * Ends at the last cell, or at the one that stopped it.
   * @param {CodeCell[]} cells
   */
  async catchUp(cells) {
    const last = cells[cells.length - 1];
    let reached = last;
    this.isRunning = true;
    try {
      for (reached of cells) {
        if (reached === last || !(await this.getPast(reached))) break;
      }
    } finally {
      this.isRunning = false;
      this.dismiss();
    }
    if (reached.isDisposed) return;
    this.goTo(reached);
    const error = errorOf(reached);
    if (reached === last) await this.actions.runCells(this.notebook, [last], this.session);
    else if (error)
      await this.afterRun(reached, { errorName: error.ename, errorValue: error.evalue });
  }

  /**
   * An exercise may fail, as may a cell that was left failing. The set-up and a question may not.
   * @param {CodeCell} cell
   */
  async getPast(cell) {
    if (cell.isDisposed) return false; // Moved or deleted meanwhile.
    const { loads, asks } = read(sourceOf(cell));
    const before = errorOf(cell);
    const showPrompt = () => this.goTo(cell); // Such as that of `%kimi login`.
    cell.outputArea.inputRequested.connect(showPrompt);
    const hasRun = await this.actions.runCells(this.notebook, [cell], this.session);
    if (cell.isDisposed) return false;
    cell.outputArea.inputRequested.disconnect(showPrompt);
    if (hasRun) return true;
    const error = errorOf(cell);
    if (!error || error.ename === "KeyboardInterrupt" || loads || asks) return false;
    const isAsBefore = before?.ename === error.ename && before?.evalue === error.evalue;
    return isAsBefore || tagsOf(cell).some((tag) => MAY_FAIL.includes(tag));
  }

  /** @param {CodeCell} cell */
  goTo(cell) {
    this.notebook.deselectAll();
    this.notebook.activeCellIndex = this.notebook.widgets.indexOf(cell);
    void this.notebook.scrollToCell(cell);
    this.notebook.activate();
  }
}
