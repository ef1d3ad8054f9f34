// Whether a cell failed for want of the cells above it, and which of them to run.

import { read } from "./reading.js";

/**
 * @typedef {"never" | "failed" | "ran"} Past What became of a cell's present text in this kernel.
 * @typedef {{source: string, tags: string[], hasCard: boolean, past: Past}} Above
 * @typedef {{name: string, isMagic: boolean}} Lack
 */

const NO_NAME = /\bNameError: name '([^']+)' is not defined/;
const NO_MAGIC = /^UsageError: (?:Cell magic|Line magic function) `(%%?kimi)` not found/;
const NO_SETTINGS = /^UsageError: Invalid config statement: '(KimiMagics)\b/;
const LONE_CALL = /^(\w+)\s*\(.*$/;

/**
 * @param {string} verdict
 * @returns {Lack | undefined}
 */
export function lackInVerdict(verdict) {
  const name = verdict.match(NO_NAME)?.[1];
  return name ? { name, isMagic: false } : undefined;
}

/**
 * @param {string} error
 * @param {string} source With no `run`, IPython takes a lone `run(…)` for `%run`, and fails oddly.
 * @returns {Lack | undefined}
 */
export function lackInError(error, source) {
  const magic = error.match(NO_MAGIC) ?? error.match(NO_SETTINGS);
  if (magic) return { name: magic[1], isMagic: true };
  const name = error.match(NO_NAME) ?? source.trim().match(LONE_CALL);
  return name ? { name: name[1], isMagic: false } : undefined;
}

/**
 * @param {string} source
 * @param {Lack} lack
 */
export function supplies(source, { name, isMagic }) {
  const { loads, names } = read(source);
  return isMagic ? loads : names.includes(name);
}

/**
 * The places of the cells to run. Nothing without evidence.
 * @param {Above[]} above
 * @param {string} source Of the cell that failed.
 * @param {Lack} lack
 */
export function planFor(above, source, lack) {
  const cells = above.map((cell) => ({ ...cell, ...read(cell.source) }));
  const suppliers = cells.filter((cell) => supplies(cell.source, lack));
  const supplier = suppliers.at(-1);
  if (!supplier || suppliers.some((cell) => cell.past === "ran")) return undefined;

  // A pause does not outlast its kernel, so a cell that settles one needs it made again.
  const question = read(source).settles ? cells.filter((cell) => cell.asks).at(-1) : undefined;
  const isPausing = question?.steps || question?.tags.includes("raises-exception");
  const pause = isPausing && question?.past !== "ran" ? question : undefined;

  /** @param {(typeof cells)[number]} cell Its card holds what it did, or it is the user's to run. */
  const isLeft = (cell) =>
    cell.settles ||
    (cell !== supplier &&
      cell !== pause &&
      !cell.loads &&
      (cell.hasCard || cell.asks || cell.commands));

  /** @type {number[]} */
  const places = [];
  const remade = new Set();
  cells.forEach((cell, place) => {
    const next = cells[place + 1];
    // A script whose question is left would answer the user's next one.
    const isIdleScript = cell.scripts && cell !== supplier && next && isLeft(next);
    const isDue = cell.past !== "ran" || cell.names.some((name) => remade.has(name));
    if (!isDue || isLeft(cell) || isIdleScript) return;
    places.push(place);
    for (const name of cell.names) remade.add(name);
  });

  // A supplier that failed with all above it in place has a fault of its own.
  const last = cells.indexOf(supplier);
  const isExplained = places.some((place) => place <= last && cells[place].past === "never");
  if (!places.includes(last) || !isExplained) return undefined;
  return {
    places: pause ? places.filter((place) => place <= cells.indexOf(pause)) : places,
    asks: places.some(
      (place) => cells[place].asks || (cells[place].hasCard && !cells[place].loads),
    ),
    endsInPause: Boolean(pause),
  };
}
