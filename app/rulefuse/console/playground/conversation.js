// The turns that were sent in the Playground. The next message is read with them as its history.

import { fill, h } from "../core/dom.js";
import { button } from "../ui/forms.js";
import { turnList } from "../ui/turns.js";

// As many as a request may carry.
const MOST = 100;

/** `written` is what `params` gave, or a link's. */
export function createConversation(written, changed) {
  const element = h("div.stack");
  let turns = parsed(written);
  const plain = (some) => some.map(({ text, intent }) => ({ text, intent }));

  function set(next) {
    turns = next.slice(-MOST);
    draw();
    changed();
  }

  function draw() {
    const list = turnList(turns);
    const actions = h(
      "div.row",
      button("Take back the last turn", () => set(turns.slice(0, -1)), { kind: "small" }),
      button("Start over", () => set([]), { kind: "small" }),
    );
    fill(element, list && [list, actions]).hidden = !list;
    if (list) list.scrollTop = list.scrollHeight;
  }

  /** The typed message, or else the last one sent, with the turns before it. A first message is read alone. */
  function asking(typed) {
    const [text, before] = typed ? [typed, turns] : [turns.at(-1)?.text, turns.slice(0, -1)];
    return { text, history: before.length ? plain(before) : undefined };
  }

  draw();
  return {
    element,
    asking,
    add: (answer) => set([...turns, answer]),
    params: () => ({ history: turns.length ? JSON.stringify(plain(turns)) : "" }),
  };
}

function parsed(written) {
  try {
    return JSON.parse(written).map(({ text, intent }) => ({ text, intent: intent ?? null }));
  } catch {
    return [];
  }
}
