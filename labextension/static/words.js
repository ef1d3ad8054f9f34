// Our words. The Chinese is the catalogue's file, which the wheel puts beside this one.

/** @typedef {(english: string, values?: Record<string, unknown>) => string} Speaker */

const ENTRY = /^(".*") = (".*")\r?$/gm;

/** @type {Map<string, string>} */
const chinese = new Map();

/** Until it has arrived, or if it cannot, the words are English. */
export async function loadChinese() {
  const response = await fetch(new URL("zh.toml", import.meta.url), { cache: "no-cache" });
  for (const [, english, translation] of (await response.text()).matchAll(ENTRY)) {
    chinese.set(JSON.parse(english), JSON.parse(translation));
  }
}

/**
 * @param {boolean} isChinese
 * @returns {Speaker}
 */
export function speaker(isChinese) {
  return (english, values = {}) => {
    const text = (isChinese && chinese.get(english)) || english;
    return text.replace(/\{(\w+)\}/g, (_, name) => String(values[name]));
  };
}
