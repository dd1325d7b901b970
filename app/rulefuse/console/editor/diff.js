// Differences between files by line, and the merge of two edits of one file.

import { isHeader, isRule } from "./syntax.js";

/**
 * Patience diff: lines that occur once on each side anchor the rest. O(n log n) a level.
 * A hunk says that the old lines `from` to `to` (excluded) become `lines`.
 */
export function hunks(old, now) {
  const found = [];
  const spans = [[0, old.length, 0, now.length]];
  while (spans.length) {
    let [a, aEnd, b, bEnd] = spans.pop();
    while (a < aEnd && b < bEnd && old[a] === now[b]) [a, b] = [a + 1, b + 1];
    while (a < aEnd && b < bEnd && old[aEnd - 1] === now[bEnd - 1]) [aEnd, bEnd] = [aEnd - 1, bEnd - 1];
    if (a === aEnd && b === bEnd) continue;
    const theirs = singles(now, b, bEnd);
    const shared = [...singles(old, a, aEnd)].filter(([line]) => theirs.has(line));
    const anchors = rising(shared.map(([line, at]) => [at, theirs.get(line)]));
    if (!anchors.length) {
      found.push({ from: a, to: aEnd, lines: now.slice(b, bEnd) });
      continue;
    }
    for (const [i, j] of [...anchors, [aEnd, bEnd]]) {
      spans.push([a, i, b, j]);
      [a, b] = [i + 1, j + 1];
    }
  }
  return found.sort((x, y) => x.from - y.from);
}

function singles(lines, from, to) {
  const places = new Map();
  for (let at = from; at < to; at += 1) places.set(lines[at], places.has(lines[at]) ? -1 : at);
  return new Map([...places].filter(([, at]) => at >= 0));
}

/** The longest run of pairs whose second members rise. */
function rising(pairs) {
  const piles = [];
  for (const pair of pairs) {
    let [low, high] = [0, piles.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (piles[middle].pair[1] < pair[1]) low = middle + 1;
      else high = middle;
    }
    piles[low] = { pair, below: piles[low - 1] };
  }
  const run = [];
  for (let top = piles.at(-1); top; top = top.below) run.push(top.pair);
  return run.reverse();
}

function applied(lines, edits, from, to) {
  const parts = [];
  for (const edit of edits) {
    parts.push(lines.slice(from, edit.from), edit.lines);
    from = edit.to;
  }
  return [...parts, lines.slice(from, to)].flat();
}

/**
 * Both edits of `base`. Where they touch the same lines, mine stand and theirs follow as comments.
 * Additions at one place are both kept. `strays` are the added rules that end up under another intent.
 */
export function merge(baseText, myText, theirText) {
  const base = baseText.split("\n");
  const side = (text, mine) => hunks(base, text.split("\n")).map((hunk) => ({ ...hunk, mine }));
  const groups = [];
  for (const hunk of [...side(myText, true), ...side(theirText, false)].sort(
    (x, y) => x.from - y.from || x.to - y.to,
  )) {
    const last = groups.at(-1);
    if (last && (hunk.from < last.to || (hunk.from === last.from && hunk.to === last.to))) {
      last.to = Math.max(last.to, hunk.to);
      last.hunks.push(hunk);
    } else groups.push({ from: hunk.from, to: hunk.to, hunks: [hunk] });
  }
  let clashes = 0;
  const edits = groups.map(({ from, to, hunks: both }) => {
    if (both.length === 1) return both[0];
    const [mine, theirs] = [true, false].map((own) =>
      applied(
        base,
        both.filter((hunk) => hunk.mine === own),
        from,
        to,
      ),
    );
    if (mine.join("\n") === theirs.join("\n")) return { from, to, lines: mine };
    if (from === to) return { from, to, lines: together(mine, theirs) };
    clashes += 1;
    return {
      from,
      to,
      lines: [...mine, ...(theirs.length ? theirs : ["(deleted)"]).map((line) => `# theirs: ${line}`)],
    };
  });
  const text = applied(base, edits, 0, base.length).join("\n");
  const [before, after] = [baseText, text].map(homes);
  const strays = [myText, theirText]
    .flatMap((edit) => [...homes(edit)])
    .filter(([rule, [home]]) => !before.has(rule) && after.has(rule) && !after.get(rule).includes(home))
    .map(([rule, [from]]) => ({ rule, from, to: after.get(rule)[0] }));
  return { text, clashes, strays };
}

/** For each rule, the [intent] lines that it stands under. */
function homes(text) {
  const found = new Map();
  let header = "no intent";
  for (const line of text.split("\n").map((line) => line.trim())) {
    if (isHeader(line)) header = line;
    else if (isRule(line)) found.set(line, [...(found.get(line) ?? []), header]);
  }
  return found;
}

// The rules of both that continue the intent above come before any new [intent] line.
function together(mine, theirs) {
  const [a, b] = [mine, theirs].map((lines) => {
    const header = lines.findIndex(isHeader);
    return header < 0 ? [lines, []] : [lines.slice(0, header), lines.slice(header)];
  });
  return [...b[0], ...a[0], ...b[1], ...a[1]];
}
