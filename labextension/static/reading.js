// What a cell's text shows that running it would do.

const STRING_OR_COMMENT = /("""|''')(?:\\.|[^\\])*?\1|(["'])(?:\\.|[^\\\n])*?\2|#[^\n]*/gs;
const NAME = /[\p{ID_Start}_]\p{ID_Continue}*/gu;
const CELL_MAGIC = /^(?:[ \t]*(?:#.*)?\n)*[ \t]*(%%(\w+).*)/;
const PYTHON_MAGICS = ["time", "capture"];
const DEFINITION = /^(?:async\s+)?(?:def|class)\s+([^\s(:[]+)/;
// What stands before an `=` that assigns nothing: a call, a comparison, `+=` or a lambda.
const NO_TARGET = /[^\s,(]\(|[=!<>+*/|&%^@:-]$|[{=]|\blambda\b/;

const LOADS = /^%(?:re)?load_ext\s.*\bkimi_nb\b/;
const ASKS = /^%%kimi\b|^%kimi\s+compact\b|\b(?:(?:ask|compact)(?:_async)?|kimi_nb\.map)\(/;
const SETTLES = /^%kimi\s+(?:continue|step|deny)\b|\.(?:resume|approve|deny|step)(?:_async)?\(/;
const COMMANDS = /^%kimi\s+(?!(?:offline|live|login|record|replay|tools)\b)\w/;
const STEPS = /^%%kimi.*\s--step\b|\bstep\s*=\s*True\b/;
const SCRIPTS = /\bscript\(/;

/**
 * Those that run with the cell, so none from inside a function or class. Each is on one line,
 * with its strings emptied.
 * @param {string} source
 */
function statements(source) {
  const [, line, magic] = source.match(CELL_MAGIC) ?? [];
  if (magic && !PYTHON_MAGICS.includes(magic)) return [line];
  /** @type {string[]} */
  const found = [];
  let [open, indent, bodyBelow] = [0, 0, Infinity];
  const code = source.replace(STRING_OR_COMMENT, (text) => (text[0] === "#" ? "" : '""'));
  for (const text of code.replaceAll("\\\n", " ").split("\n")) {
    if (!text.trim()) continue;
    if (open <= 0) indent = text.search(/\S/);
    if (indent <= bodyBelow) {
      found.push(open > 0 ? `${found.pop()} ${text}` : text.trim());
      bodyBelow = Infinity;
    }
    open = Math.max(0, open + text.split(/[([{]/).length - text.split(/[)\]}]/).length);
    if (!open && bodyBelow > indent && DEFINITION.test(found.at(-1) ?? "")) bodyBelow = indent;
  }
  return found.flatMap((text) => text.split(/\s*;\s*/));
}

/** @param {string} targets Of an assignment, where `a.b` and `a[b]` make no name. */
function plainNames(targets) {
  return targets.replace(/[^\s,()[=]+[.[][^,=]*/g, "").match(NAME) ?? [];
}

/**
 * @param {string} statement
 * @returns {string[]}
 */
function namesMadeBy(statement) {
  if (statement.startsWith("%"))
    return statement.match(/^%%kimi.*\s--out[\s=]+(\S+)/)?.slice(1) ?? [];
  const defined = statement.match(DEFINITION);
  if (defined) return [defined[1]];
  const imported = statement.match(/^(?:from\s+\S+\s+)?import\b(.*)/);
  if (imported) {
    return imported[1].split(",").flatMap(
      (part) =>
        part
          .split(/\sas\s/)
          .at(-1)
          ?.match(NAME)?.[0] ?? [],
    );
  }
  const looped = statement.match(/^(?:async\s+)?for\s(.*?)\sin\s/);
  if (looped) return plainNames(looped[1]);
  if (/^(?:async\s+)?with\s/.test(statement)) {
    return [...statement.matchAll(/\sas\s+([^,:]+)/g)].flatMap((match) => plainNames(match[1]));
  }
  if (/^(?:if|elif|else|while|try|except|finally)\b/.test(statement)) return [];
  const annotated = statement.match(/^([^\s:=([{]+)\s*:[^=]+=/);
  if (annotated) return plainNames(annotated[1]);
  const parts = statement.split(/=(?!=)/).slice(0, -1);
  const end = parts.findIndex((part) => NO_TARGET.test(part));
  return parts.slice(0, end < 0 ? undefined : end).flatMap(plainNames);
}

/** @param {string} source */
export function read(source) {
  const all = statements(source);
  const has = (/** @type {RegExp} */ pattern) =>
    all.some((statement) => !DEFINITION.test(statement) && pattern.test(statement));
  return {
    names: all.flatMap(namesMadeBy),
    loads: has(LOADS),
    asks: has(ASKS),
    steps: has(STEPS),
    /** It approves, denies or goes on with a paused turn. */
    settles: has(SETTLES),
    /** It has a `%kimi` command that is no part of setting up. */
    commands: has(COMMANDS),
    /** It sets the simulator's next replies. */
    scripts: has(SCRIPTS),
  };
}
