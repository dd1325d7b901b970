// Taking files, by a button or by dropping them on the page, and export.

import { h } from "../core/dom.js";
import { ask } from "../ui/dialog.js";
import { button, field, select } from "../ui/forms.js";
import { icon } from "../ui/icons.js";
import { complain } from "../ui/toast.js";

const EXPORTS = {
  zip: ["zip", "The whole project as a zip"],
  jsonl: ["jsonl", "Examples as JSON lines"],
  rasa: ["yml", "Examples and lists as Rasa YAML"],
  csv: ["csv", "Examples as CSV, without their entity annotations"],
};

// `take(file)` deals with one file. They are taken in turn, since each may open dialogs.
async function takeAll(files, take) {
  for (const file of files) await take(file).catch(complain);
}

export function importButton(take, kind = "") {
  const onchange = () => {
    takeAll([...picker.files], take);
    picker.value = "";
  };
  const picker = h("input", { type: "file", multiple: true, hidden: true, onchange });
  return [button("Import…", () => picker.click(), { kind, symbol: "upload" }), picker];
}

/** Returns the veil that covers the page while files are dragged over it. */
export function acceptDrops(context, take) {
  const veil = h(
    "div.veil",
    { hidden: true, ondragleave: () => (veil.hidden = true) },
    h("p", icon("upload"), `Drop to import into ${context.name}`),
  );
  const onFiles = (type, handle) =>
    addEventListener(
      type,
      (event) => {
        if (!event.dataTransfer.types.includes("Files")) return;
        event.preventDefault();
        veil.hidden = type === "drop";
        handle?.([...event.dataTransfer.files]);
      },
      { signal: context.signal },
    );
  onFiles("dragover");
  onFiles("drop", (files) => takeAll(files, take));
  return veil;
}

export function exportButton({ api, name }) {
  const format = select(Object.entries(EXPORTS).map(([id, [, label]]) => [id, label]));
  async function download() {
    const href = URL.createObjectURL(
      await api.get("/export", { query: { format: format.value }, blob: true }),
    );
    h("a", { href, download: `${name}.${EXPORTS[format.value][0]}` }).click();
    URL.revokeObjectURL(href);
  }
  return button("Export…", () => ask("Export", field("Format", format), "Download", download), {
    symbol: "download",
  });
}
