// Programs and diffs as elements. A run's text only ever becomes text nodes, never markup.

const CONTEXT_LINES = 3;
const LARGEST_TABLE = 9e6;
const KEYWORDS =
  "and|as|assert|break|class|continue|def|elif|else|except|False|finally|for|from|if|import|in|is|lambda|None" +
  "|not|or|pass|raise|return|True|try|while|with|yield";
const TOKEN = new RegExp(
  String.raw`(?<comment>#.*)|(?<string>"[^"]*"|'[^']*')|(?<keyword>\b(?:${KEYWORDS})\b)` +
    String.raw`|(?<numeral>\b\d[\d_.]*(?:e[+-]?\d+)?)`,
  "g",
);

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

// A score with the sign that the user wrote.
function shown(score) {
  const number = "minimise" in document.body.dataset ? -score : score;
  return Math.abs(number) < 1e-4 && number ? number.toExponential(3) : String(Number(number.toPrecision(6)));
}

function codeRow(line, mark, kind = "") {
  const row = element("div", `row ${kind}`);
  row.dataset.mark = mark;
  let end = 0;
  for (const match of line.matchAll(TOKEN)) {
    const name = Object.keys(match.groups).find((group) => match.groups[group]);
    row.append(line.slice(end, match.index), element("span", name, match[0]));
    end = match.index + match[0].length;
  }
  row.append(line.slice(end));
  return row;
}

// Each line of both sides as [" ", "-" or "+", text], by longest common subsequence.
function difference(before, after) {
  const shorter = Math.min(before.length, after.length);
  let head = 0;
  let tail = 0;
  while (head < shorter && before[head] === after[head]) head++;
  while (tail < shorter - head && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  const [a, b] = [before, after].map((lines) => lines.slice(head, lines.length - tail));
  const width = b.length + 1;
  // Past this size the table stays empty, and the middle shows as removed and then added.
  const common = new Uint16Array(a.length * width > LARGEST_TABLE ? 0 : (a.length + 1) * width);
  for (let i = common.length ? a.length - 1 : -1; i >= 0; i--) {
    for (let j = b.length - 1, at = i * width + j; j >= 0; j--, at--) {
      common[at] = a[i] === b[j] ? common[at + width + 1] + 1 : Math.max(common[at + width], common[at + 1]);
    }
  }
  const same = (line) => [" ", line];
  const rows = after.slice(0, head).map(same);
  for (let i = 0, j = 0; i < a.length || j < b.length; ) {
    const at = i * width + j;
    const added = i === a.length || (j < b.length && common[at + 1] > common[at + width]);
    const mark = a[i] === b[j] ? " " : added ? "+" : "-";
    rows.push([mark, mark === "+" ? b[j] : a[i]]);
    if (mark !== "+") i++;
    if (mark !== "-") j++;
  }
  return rows.concat(after.slice(after.length - tail).map(same));
}

function diffRows(before, after) {
  const rows = difference(before, after);
  const kinds = { "+": "added", "-": "removed" };
  const nearChange = (i) =>
    rows.slice(Math.max(0, i - CONTEXT_LINES), i + CONTEXT_LINES + 1).some(([mark]) => mark !== " ");
  return rows.flatMap(([mark, line], i) => {
    if (nearChange(i)) return [codeRow(line, mark, kinds[mark])];
    return i === 0 || nearChange(i - 1) ? [element("div", "row skipped", "…")] : [];
  });
}

