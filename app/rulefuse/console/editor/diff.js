// Differences between files by line.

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

/** Where a line of the old text is in the new one. If it was edited away, the place of that edit. */
export function lineIn(oldText, newText, line) {
  const [old, now] = [oldText, newText].map((text) => text.split("\n"));
  let shift = 0;
  for (const { from, to, lines } of hunks(old, now)) {
    if (line <= from) break;
    if (line <= to) {
      const elsewhere = now.indexOf(old[line - 1]) + 1;
      return { line: elsewhere || Math.min(from + shift + 1, now.length), edited: !elsewhere };
    }
    shift += lines.length - (to - from);
  }
  return { line: line + shift, edited: false };
}
