// Merges a new order from the server into the list that the author is working through.

/**
 * The groups up to the `opened` one stay as they are. Below it, the places of samples stay too: the server starts
 * each order with doubtful groups, so an author who always takes the next one would never reach a sample.
 * `hidden` messages are decided, and keep their places for an undo. Unless `fresh` is the `whole` inbox, the
 * groups that it does not reach follow it.
 */
export function reordered(old, fresh, { opened, hidden, whole }) {
  const fixed = old.slice(0, old.indexOf(opened) + 1);
  const rest = old.slice(fixed.length);
  const placed = new Set([...hidden, ...fixed.flatMap((group) => group.messages)]);
  const only = (group, wanted) => ({ ...group, messages: group.messages.filter(wanted) });
  const waiting = [...fresh, ...(whole ? [] : rest)]
    .map((group) => only(group, (message) => !placed.has(message) && placed.add(message)))
    .filter((group) => group.messages.length);
  const [doubtful, samples] = [false, true].map((kind) => waiting.filter((g) => g.sample === kind).reverse());
  const merged = rest.flatMap((group) => {
    const decided = only(group, (message) => hidden.has(message));
    const vacant = decided.messages.length < group.messages.length;
    return [decided, vacant && (group.sample ? samples : doubtful).pop()];
  });
  return [
    ...fixed,
    ...merged.filter((group) => group?.messages?.length),
    ...doubtful.reverse(),
    ...samples.reverse(),
  ];
}
