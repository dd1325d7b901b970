// A dialog that shows what the server reads in a file, again after each change of how it is to be read.

import { fill, h } from "../core/dom.js";
import { number } from "../core/format.js";
import { staleGuard } from "../core/tasks.js";
import { field, select } from "../ui/forms.js";
import { pagedTable } from "../ui/table.js";
import { loading, notice, said } from "../ui/widgets.js";

const ENCODINGS = [
  ["utf-8", "Unicode (UTF-8)"],
  ["cp1252", "Western (Windows, Latin-1)"],
  ["mac_roman", "Western (Mac)"],
  ["cp850", "Western (DOS)"],
  ["cp1250", "Central European (Windows)"],
  ["cp1251", "Cyrillic (Windows)"],
  ["cp1253", "Greek (Windows)"],
  ["cp1254", "Turkish (Windows)"],
  ["cp1255", "Hebrew (Windows)"],
  ["cp1256", "Arabic (Windows)"],
  ["cp874", "Thai (Windows)"],
  ["cp932", "Japanese (Shift JIS)"],
  ["gb18030", "Chinese, simplified (GB)"],
  ["big5", "Chinese, traditional (Big5)"],
  ["cp949", "Korean (Windows)"],
];

/**
 * `read(options)` asks the server and stores nothing. `show(reply)` and `refused(error)` give what is drawn.
 * `ready()` resolves with the reply to the present options, and rejects if they were refused.
 */
export function createPreview({ read, show, refused = () => {} }) {
  const [body, encodingPlace] = [h("div.stack"), h("div.stack")];
  const [options, newest] = [{}, staleGuard()];
  let latest;

  function refresh(changes = {}) {
    const overtaken = newest();
    Object.assign(options, changes);
    fill(body, loading("Reading the file…"));
    latest = read({ ...options });
    latest.then(
      (reply) => {
        if (overtaken()) return;
        if (reply.encoding_sample || options.encoding) showEncoding(reply);
        fill(body, show(reply));
      },
      (error) => {
        if (overtaken()) return;
        fill(body, refused(error) ?? [notice("bad", error.message), skippedTable(error.problem?.skipped)]);
      },
    );
  }

  function showEncoding({ encoding, encoding_sample: sample }) {
    const current = options.encoding ?? encoding;
    const choices = ENCODINGS.some(([id]) => id === current) ? ENCODINGS : [current, ...ENCODINGS];
    const onchange = () => refresh({ encoding: choice.value });
    const choice = select(choices, current, { onchange, "data-key": "encoding" });
    const help = sample && [
      "The file is not UTF-8. If this line looks wrong, choose another: ",
      h("q", said(sample)),
    ];
    fill(encodingPlace, field("Encoding", choice, help));
  }

  refresh();
  return { options, refresh, ready: () => latest, element: [encodingPlace, body] };
}

export const skippedTable = (skipped = []) =>
  skipped.length > 0 && [
    h("h3", `Skipped: ${number(skipped.length)}`),
    pagedTable(
      [
        ["Where", (row) => said(row.place)],
        ["Why", (row) => said(row.reason), "grow"],
      ],
      skipped,
      6,
    ),
  ];
