// The controls under a paused turn. panel.py makes every decision, and supplies every word.

/**
 * @typedef {{name: string, waits: boolean, arguments: string, action: string, text: string,
 *   fault: string, colours: string | null, actions: string[][]}} Row
 * @typedef {{title: string, why: string, rows: Row[], reason: string, refusal: string, focus: boolean,
 *   from: {view?: number, count?: number}, buttons: string[][],
 *   reasonHint: string, sent: string}} Content
 * @typedef {{get(name: "content"): Content, send(message: object): void,
 *   on(event: string, listener: () => void): void}} Model
 */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {HTMLElement} parent
 * @param {Tag} tag
 * @param {object} properties
 */
function add(parent, tag, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

/**
 * Setting an equal value would move the caret.
 * @param {HTMLTextAreaElement | HTMLInputElement} field
 * @param {string} value
 */
function fill(field, value) {
  if (field.value !== value) field.value = value;
}

/**
 * @param {HTMLElement} parent
 * @param {Row} first
 * @param {() => void} changed
 */
function addRow(parent, first, changed) {
  const { actions } = first;
  const root = add(parent, "div", { className: "kimi-row" });
  add(root, "code", { textContent: first.name });
  const select = add(root, "select", { ariaLabel: first.name });
  for (const [value, textContent] of actions) add(select, "option", { value, textContent });
  const asked = add(root, "pre");
  // A text box has one colour, so code is drawn behind a clear one.
  const editor = add(root, "div", { className: "kimi-editor" });
  const behind = add(editor, "div", { className: "kimi-colours", ariaHidden: "true" });
  const box = add(editor, "textarea", { spellcheck: false });
  const fault = add(root, "div", { className: "kimi-fault", role: "alert" });
  /** @type {Record<string, string>} What the box holds for each action. */
  const texts = {};
  let latest = first;

  function arrange() {
    const [, label, hint] = actions[select.selectedIndex];
    fill(box, texts[select.value] ?? "");
    box.placeholder = hint;
    box.ariaLabel = `${first.name}: ${label}`;
    asked.hidden = select.value === "run";
    // The kernel has escaped the code. Until it has coloured an edit, the box shows its own text.
    behind.hidden = !(asked.hidden && latest.colours && box.value === latest.arguments);
    behind.innerHTML = latest.colours ?? "";
    // Nobody should approve text that has scrolled out of sight.
    box.style.height = "auto";
    box.rows = box.value.split("\n").length;
    if (box.scrollHeight) box.style.height = `${box.scrollHeight + 2}px`;
  }

  select.onchange = () => {
    arrange();
    changed();
  };
  box.oninput = () => {
    texts[select.value] = box.value;
    arrange();
    changed();
  };
  return {
    arrange,
    read: () => ({ action: select.value, text: box.value }),
    /** @param {Row} row */
    show(row) {
      latest = row;
      root.hidden = !row.waits;
      asked.textContent = texts.run = row.arguments;
      texts[row.action] = row.text;
      select.value = row.action;
      fault.textContent = row.fault;
      arrange();
      if (row.fault) box.focus();
    },
  };
}

/** @param {{model: Model, el: HTMLElement}} host */
function render({ model, el }) {
  const first = model.get("content");
  const me = { view: Math.random(), count: 0 };
  const root = add(el, "div", { className: "kimi-approval", role: "group" });
  root.dataset.lmSuppressShortcuts = "true"; // Or Lab would take keys for its own commands.
  // Lab also cancels a line break in any box within a cell.
  root.addEventListener("beforeinput", (event) => event.stopPropagation(), true);
  root.onkeydown = ({ key, isComposing }) => {
    if (key === "Escape" && !isComposing) cell()?.focus({ preventScroll: true });
  };
  const title = add(root, "div", { className: "kimi-pause" });
  const why = add(root, "div", { className: "kimi-why" });
  const rows = first.rows.map((row) => addRow(root, row, () => send()));
  const bar = add(root, "div", { className: "kimi-bar" });
  for (const [name, textContent] of first.buttons) {
    const button = add(bar, "button", { type: "button", textContent, className: `kimi-${name}` });
    button.onclick = (event) => {
      // The second half of a double click could land on the next round's button.
      if (event.detail < 2) press(name);
    };
  }
  const hint = first.reasonHint;
  const reason = add(bar, "input", { placeholder: hint, ariaLabel: hint, oninput: () => send() });
  const status = add(root, "div", { className: "kimi-sent", role: "status" });
  let isPressed = false;

  /**
   * A widget's state is held back while the kernel is busy. A message never is.
   * @param {string} [button]
   */
  function send(button) {
    if (isPressed) return;
    me.count += 1;
    const screen = { rows: rows.map((row) => row.read()), reason: reason.value };
    model.send({ ...screen, from: { ...me }, button });
  }

  /** @param {string} button */
  function press(button) {
    send(button);
    cell()?.focus({ preventScroll: true }); // The panel is about to go, and the focus with it.
    status.textContent = first.sent;
    lock(true);
  }

  /** @param {boolean} locked What was approved stays on screen as it was. */
  function lock(locked) {
    isPressed = locked;
    for (const control of root.querySelectorAll("select, textarea, input, button")) {
      control.toggleAttribute("disabled", locked);
    }
  }

  /** @returns {HTMLElement | null} */
  const cell = () => el.closest(".jp-Cell");

  function show() {
    const content = model.get("content");
    const isMine = content.from.view === me.view;
    if ((isMine || isPressed) && (!isMine || content.from.count !== me.count)) return;
    lock(false);
    root.ariaLabel = title.textContent = content.title;
    why.textContent = content.why;
    status.textContent = content.refusal;
    fill(reason, content.reason);
    for (const [index, row] of content.rows.entries()) rows[index].show(row);
  }

  model.on("change:content", show);
  model.on("msg:custom", () => {
    lock(true);
    model.send({ isOver: true });
  });
  show();
  model.send({ isDrawn: true });
  let [width, wantsFocus] = [0, first.focus];
  const sizes = new ResizeObserver(() => {
    if (root.clientWidth === width) return;
    width = root.clientWidth;
    for (const row of rows) requestAnimationFrame(row.arrange);
    // Not a button: a key that is still held down must not approve the next round.
    if (wantsFocus && document.activeElement === cell()) root.querySelector("textarea")?.focus();
    wantsFocus = false;
  });
  sizes.observe(root);
  return () => sizes.disconnect();
}

export default { render };
