// One open notebook and its kernel. docs/development.md describes the messages.

import { ACTIONS, QUESTIONS } from "./answers.js";
import {
  isCard,
  isCode,
  keyOf,
  keysOf,
  markOf,
  outputsOf,
  replaceOutputs,
  summaryOf,
  widgetOf,
  withoutWidget,
} from "./outputs.js";

/**
 * @typedef {import("./outputs.js").Cell} Cell
 * @typedef {import("./outputs.js").Output} Output
 * @typedef {import("@jupyterlab/services").Kernel.IKernelConnection} Kernel
 * @typedef {{outputs: Output[], trusted: boolean}} Cards
 * @typedef {{cell: Cell, request: string, cleared: Cards, hasStarted: boolean}} Run
 */

const PROTOCOL = 3;
const MENTION = /kimi/;
const REPORT_DELAY_MS = 30;
const PIECE_CHARS = 1_000_000; // The server hangs up on a message past 10 MB.
const OUTPUT_TYPES = ["display_data", "execute_result", "stream", "error"];

/** @param {string | undefined} key */
const idOf = (key) => key?.split(".")[0];

export class Page {
  /** @type {Map<string, Run>} Cells that are queued or running. */
  runs = new Map();
  /** @type {Map<string, string>} The cell for each click that the kernel is working on. */
  routes = new Map();
  /** @type {Set<string>} Ours that the present kernel has opened. */
  widgets = new Set();
  /** @type {Map<string, unknown>} What each panel last said of itself. */
  edits = new Map();
  /** @type {string[][]} */
  seen = [];
  /** @type {string[]} */
  missed = [];
  /** @type {Cards | undefined} What Lab is about to clear, to run a cell. */
  clearing;
  /** @type {Kernel | undefined} */
  connected;
  /** Until a notebook mentions us, nothing is sent for it. */
  isOurs = false;
  clock = 0;
  serial = 0;
  /** Whether the kernel has spoken since the last report. */
  hasNews = false;
  timer = 0;

  /** @param {import("@jupyterlab/docregistry").DocumentRegistry.IContext<import("@jupyterlab/notebook").INotebookModel>} context */
  constructor(context) {
    this.context = context;
    this.model = context.model;
    const session = context.sessionContext;
    session.kernelChanged.connect(() => this.connect());
    session.statusChanged.connect((_, status) => {
      if (["restarting", "autorestarting", "dead"].includes(status)) this.forgetKernel();
    });
    this.connect();
    void context.ready.then(() => {
      this.noticeMentions(this.cells);
      this.model.cells.changed.connect((_, { type, newValues }) => {
        if (type === "add") this.noticeMentions(newValues);
        this.report();
      });
    });
  }

  get kernel() {
    return this.context.sessionContext.session?.kernel;
  }

  get cells() {
    return Array.from(this.model.cells);
  }

  /** @param {string} id */
  indexOf(id) {
    return this.cells.findIndex((cell) => cell.id === id);
  }

  /** @param {string} id */
  cell(id) {
    return this.cells.find((cell) => summaryOf(cell).id === id);
  }

  /**
   * A run keeps the cards that it cleared until it has drawn its own.
   * @param {Cell} cell
   * @returns {Cards}
   */
  cardsOf(cell) {
    const outputs = outputsOf(cell).filter(isCard);
    const cleared = !outputs.length && this.runs.get(cell.id)?.cleared;
    return cleared || { outputs, trusted: cell.trusted };
  }

  /** @param {Cell} cell */
  beforeRun(cell) {
    this.clearing = { ...this.cardsOf(cell) };
  }

  /** @param {Cell} cell The user cleared it, so a run must not bring its old cards back. */
  afterClear(cell) {
    const run = this.runs.get(cell.id);
    if (run) run.cleared = { outputs: [], trusted: true };
    this.report();
  }

  /** Tell the kernel of a change that no run will carry. */
  report() {
    if (!this.isOurs) return;
    clearTimeout(this.timer);
    this.timer = window.setTimeout(() => void this.sendReport(), REPORT_DELAY_MS);
  }

  async sendReport() {
    const kernel = this.kernel;
    if (this.context.isDisposed || !kernel || kernel.status === "dead") return;
    const outline = this.outline();
    this.hasNews = false;
    const request = { code: "# kimi_nb", silent: true, store_history: false, allow_stdin: false };
    const future = kernel.requestExecute(request, true, { kimi_nb_page: outline });
    const reply = await future.done.catch(() => undefined);
    if (reply?.content.status === "ok") {
      this.seen = this.seen.filter((pair) => !outline.seen.includes(pair));
      this.missed = this.missed.filter((id) => !outline.missed.includes(id));
    } else if (reply && reply.content.status !== "error") {
      this.report(); // It was queued behind a cell that failed.
    }
  }

  outline() {
    const summaries = this.cells.map(summaryOf);
    return {
      protocol: PROTOCOL,
      path: this.context.path,
      clock: this.clock,
      serial: ++this.serial,
      may_wait: this.runs.size > 1 || this.kernel?.status !== "idle",
      cells: summaries.map(({ id, keys }) => [
        id,
        ...(keys.length ? keys : keysOf(this.runs.get(id)?.cleared.outputs ?? [])),
      ]),
      widgets: this.widgets.size ? summaries.flatMap(({ widgets }) => widgets) : [],
      seen: [...this.seen],
      missed: [...this.missed],
    };
  }

  /** @param {Cell[]} cells They have just been opened, pasted or brought back. */
  noticeMentions(cells) {
    this.isOurs ||= cells.some(
      (cell) => MENTION.test(cell.sharedModel.getSource()) || outputsOf(cell).some(isCard),
    );
    if (!this.isOurs) return;
    // Not at once: Lab has yet to draw a cell that was added this moment.
    queueMicrotask(() => this.retireWidgets(cells.filter((cell) => !cell.isDisposed)));
    this.report();
  }

  /** @param {Cell[]} cells */
  retireWidgets(cells) {
    const wasDirty = this.model.dirty;
    replaceOutputs(cells, (output) => {
      const widget = widgetOf(output);
      return widget && !this.widgets.has(widget) ? withoutWidget(output) : undefined;
    });
    this.model.dirty = wasDirty;
  }

  /** @param {string | undefined} turn Its panel is back, or no longer needed. */
  dropStandIns(turn) {
    replaceOutputs(this.cells, (output) => {
      const { widget, of } = markOf(output);
      const isStandIn = turn && of === turn && !widgetOf(output);
      return isStandIn
        ? withoutWidget({ ...output, metadata: { kimi_nb: { widget } } })
        : undefined;
    });
  }

  forgetKernel() {
    this.clock = 0;
    this.widgets.clear();
    if (this.isOurs) this.retireWidgets(this.cells);
  }

  connect() {
    this.forgetKernel();
    const kernel = this.kernel;
    if (!kernel || kernel === this.connected) return; // A restart announces the same one again.
    this.connected = kernel;
    const requestExecute = kernel.requestExecute.bind(kernel);
    kernel.requestExecute = (content, disposeOnDone, metadata) => {
      const cleared = this.clearing;
      this.clearing = undefined;
      this.isOurs ||= MENTION.test(content.code);
      const id = metadata?.cellId;
      const cell = this.isOurs && typeof id === "string" && this.cell(id);
      if (!cell) return requestExecute(content, disposeOnDone, metadata);
      const run = {
        cell,
        request: "",
        cleared: cleared ?? { outputs: [], trusted: true },
        hasStarted: false,
      };
      this.runs.set(id, run);
      const future = requestExecute(content, disposeOnDone, {
        ...metadata,
        kimi_nb_page: this.outline(),
      });
      run.request = future.msg.header.msg_id;
      future.done.then(
        (reply) => this.afterRun(id, run, reply.content.status),
        () => this.afterRun(id, run, "lost"),
      );
      return future;
    };
    kernel.anyMessage.connect((_, { msg }) => {
      const { comm_id: widget, data } = /** @type {any} */ (msg.content);
      const from = this.widgets.has(widget) && data?.content?.from;
      if (from) this.edits.set(widget, from);
    });
    kernel.iopubMessage.connect((_, message) => this.hear(kernel, message));
    this.report();
  }

  /**
   * A run that failed, or never began, leaves the cell with the cards that it had.
   * @param {string} id
   * @param {Run} run
   * @param {string} status
   */
  afterRun(id, run, status) {
    if (this.runs.get(id) !== run || this.context.isDisposed) return;
    this.runs.delete(id);
    const isMissed = status === "lost" || run.cell.isDisposed; // Moving a cell remakes it.
    if (isMissed) this.missed.push(id);
    if (status !== "ok") this.restore(id, run);
    if (!this.runs.size && (this.hasNews || isMissed || status !== "ok")) this.report();
  }

  /**
   * @param {string} id
   * @param {Run} run
   */
  restore(id, { cleared: { outputs, trusted } }) {
    const cell = this.cell(id);
    if (!isCode(cell) || !outputs.length || outputsOf(cell).some(isCard)) return;
    cell.trusted &&= trusted; // Lab trusts a cell that it runs, which these have not earned.
    for (const output of outputs) cell.outputs.add(output);
  }

  /**
   * @param {Kernel} kernel
   * @param {any} message
   */
  hear(kernel, { header, parent_header: parent, content }) {
    const type = header.msg_type;
    const mark = markOf(content);
    if (mark.order) return this.obey(kernel, mark.order, parent);
    if (!this.isOurs) return;
    if (type === "update_display_data") return this.update(content);
    const clicked = this.routes.get(parent.msg_id);
    if (type === "status" && content.execution_state === "idle") this.routes.delete(parent.msg_id);
    if (type === "execute_input") {
      for (const run of this.runs.values()) run.hasStarted ||= run.request === parent.msg_id;
    }
    if (!OUTPUT_TYPES.includes(type)) return;
    const output = { ...content, output_type: type };
    const target = clicked ? this.cell(clicked) : undefined;
    if (isCode(target)) target.outputs.add(output);
    if (mark.widget) this.widgets.add(mark.widget);
    if (mark.key) this.noteArrival(mark.key, parent.msg_id);
  }

  /**
   * @param {string} key A card that went to a widget or to another tab is in none of our cells.
   * @param {string} request
   */
  noteArrival(key, request) {
    const own = [...this.runs.values()].find((run) => run.request === request)?.cell;
    for (const cell of own && !own.isDisposed ? [own] : this.cells) {
      if (summaryOf(cell).keys.includes(key)) this.seen.push([cell.id, key]);
    }
  }

  /** @param {Output} content Lab follows a display id only until the cell moves or is reloaded. */
  update({ data, metadata }) {
    const fresh = { output_type: "display_data", data, metadata };
    const { key, widget } = markOf(fresh);
    if (widget) {
      this.widgets.delete(widget);
      this.edits.delete(widget);
      const showing = this.cells.filter((cell) => summaryOf(cell).widgets.includes(widget));
      replaceOutputs(showing, (output) => (widgetOf(output) === widget ? fresh : undefined));
    } else if (key) {
      const isOlder = (/** @type {Output} */ o) => idOf(keyOf(o)) === idOf(key) && keyOf(o) !== key;
      replaceOutputs(this.cells, (output) => (isOlder(output) ? fresh : undefined));
      for (const { cleared } of this.runs.values()) {
        cleared.outputs = cleared.outputs.map((output) => (isOlder(output) ? fresh : output));
      }
      this.dropStandIns(idOf(key));
    }
  }

  /**
   * @param {Kernel} kernel
   * @param {any} order
   * @param {any} parent
   */
  obey(kernel, order, parent) {
    this.clock = order.clock;
    if (order.page !== kernel.clientId) {
      // It is for another tab, or for an earlier load of this one.
      if (!this.isOurs) {
        this.isOurs = true;
        this.report();
      }
      return;
    }
    this.hasNews = true;
    if (order.action !== "answer") return ACTIONS[order.action]?.(this, order);
    const text = JSON.stringify(QUESTIONS[order.question](this, order));
    for (let start = 0; start < text.length; start += PIECE_CHARS) {
      const mark = start + PIECE_CHARS < text.length ? "+" : ".";
      const value = order.token + mark + text.slice(start, start + PIECE_CHARS);
      kernel.sendInputReply({ status: "ok", value }, parent);
    }
  }
}
