/**
 * Once, and only when something needs it.
 * @param {string} id
 * @param {string} css
 */
export function addStyle(id, css) {
  if (document.getElementById(id)) return;
  document.head.append(Object.assign(document.createElement("style"), { id, textContent: css }));
}
