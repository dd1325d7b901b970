// Text that is there to be copied.

import { h } from "../core/dom.js";
import { button } from "./forms.js";
import { toast } from "./toast.js";

export function copyButton(element, label = "Copy") {
  async function copy() {
    // A page that is served over plain HTTP, other than from localhost, has no clipboard.
    if (navigator.clipboard) await navigator.clipboard.writeText(element.textContent);
    else {
      getSelection().selectAllChildren(element);
      document.execCommand("copy");
    }
    toast("Copied.");
  }
  return button(label, copy, { kind: "small", symbol: "copy" });
}

const shellWord = (text) => `'${text.replaceAll("'", "'\\''")}'`;

/** The lines of a POST for a POSIX shell. */
export const curl = (url, key, body) => [
  `curl ${shellWord(url)} \\`,
  `  -H 'Authorization: Bearer ${key}' \\`,
  "  -H 'Content-Type: application/json' \\",
  `  -d ${shellWord(body)}`,
];

export function codeBlock(text) {
  const code = h("pre", { tabindex: 0 }, text);
  return h("div.code", code, copyButton(code));
}
