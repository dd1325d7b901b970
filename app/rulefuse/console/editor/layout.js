// Lays a graph out from left to right in layers. States take the even columns. An edge has a waypoint in
// each column that it crosses, the first of which holds its label, so that no label meets a line or a state.

const [ROW, GAP, MARGIN] = [34, 22, 14];

/** Nodes are `{id, width, height}`; edges `{source, target, width}`, the first of them kept pointing right. */
export function layOut(nodes, edges) {
  const points = new Map(
    nodes.map((node) => [node.id, { ...node, column: 0, before: [], after: [], next: [] }]),
  );
  const links = edges.map((edge) => {
    const ends = [points.get(edge.source), points.get(edge.target)];
    const backwards = reaches(ends[1], ends[0]);
    const [left, right] = backwards ? ends.reverse() : ends;
    left.next.push(right);
    return { edge, left, right, backwards };
  });
  rank([...points.values()]);

  const columns = [];
  const put = (point) => (columns[point.column] ??= []).push(point);
  points.forEach(put);
  const routes = links.map(({ edge, left, right, backwards }) => {
    const chain = [left];
    for (let column = left.column + 1; column < right.column; column += 1) {
      const labelled = chain.length === 1;
      chain.push({
        column,
        width: labelled ? edge.width : 0,
        height: labelled ? ROW : ROW / 2,
        before: [],
        after: [],
      });
      put(chain.at(-1));
    }
    chain.push(right);
    chain.slice(1).forEach((point, index) => {
      point.before.push(chain[index]);
      chain[index].after.push(point);
    });
    return { edge, label: chain[1], points: backwards ? chain.reverse() : chain };
  });
  return { points, routes, ...place(columns) };
}

function reaches(from, to) {
  const seen = new Set([from]);
  for (const point of seen) for (const next of point.next) seen.add(next);
  return seen.has(to);
}

function rank(points) {
  for (let moved = true; moved;) {
    moved = false;
    for (const point of points) {
      for (const next of point.next) {
        if (next.column < point.column + 2) [next.column, moved] = [point.column + 2, true];
      }
    }
  }
}

function place(columns) {
  let width = MARGIN;
  for (const column of columns) {
    const widest = Math.max(...column.map((point) => point.width));
    for (const point of column) Object.assign(point, { x: width + widest / 2, y: 0, reach: widest / 2 });
    width += widest + GAP;
  }
  for (const side of ["before", "after", "before"]) {
    for (const column of side === "before" ? columns : columns.toReversed()) align(column, side);
  }
  const all = columns.flat();
  const top = all.reduce((least, point) => Math.min(least, point.y - point.height / 2), Infinity) - MARGIN;
  for (const point of all) point.y -= top;
  return {
    width,
    height: all.reduce((most, point) => Math.max(most, point.y + point.height / 2), 0) + MARGIN,
  };
}

// Each point wants the mean height of its neighbours on one side; the column is then spread around its wishes.
function align(column, side) {
  const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;
  for (const point of column) point.wish = point[side].length ? mean(point[side].map(({ y }) => y)) : point.y;
  column.sort((a, b) => a.wish - b.wish);
  column.forEach((point, index) => {
    const above = column[index - 1];
    point.y = above ? Math.max(point.wish, above.y + (above.height + point.height) / 2) : point.wish;
  });
  const drift = mean(column.map((point) => point.y - point.wish));
  for (const point of column) point.y -= drift;
}
