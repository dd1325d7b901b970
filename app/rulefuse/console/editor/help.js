// The syntax at a glance, and the converter from character regexes.

import { api } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { dialog } from "../ui/dialog.js";
import { field, form, submit } from "../ui/forms.js";
import { table } from "../ui/table.js";
import { pattern } from "./syntax.js";

const SYNTAX = [
  ["[intent]", "The rules below belong to this intent"],
  ["show flights", "These words in order, anywhere in the message"],
  ["^ hello $", "At the message's start, at its end"],
  ["cancel .{0,3} order", "A dot is any one word"],
  ["(my | the)? order", "Alternatives, groups, and the repeats ? * + {m,n}"],
  ["/fares?/", "One word that this character regex matches whole"],
  ['"c++"', "Text that holds syntax characters"],
  ["i !(never | not) want", "Any one word but these"],
  ["@ask = show | list", "A definition. @name also calls a word list"],
  [
    "(?<when> @datetime)",
    "A built-in value, resolved in the reply. Also @date, @time, @duration, @number, @ordinal, @percent, @money, @email, @url and @phone",
  ],
  ["to (?<city> @city)", "Captures an entity"],
  ["hint: cheapest", "Adds weight to the model's answer; a plain rule decides"],
  ["veto: not now", "Takes the intent out of the running"],
  [
    'after: cancel | "Book a room" .{0,2}',
    "The intent is in the running only if the conversation's intents end like this. A dot is any turn, null a fallback, and ^ the start",
  ],
  ["entity: (?<n> @number)", "Reported whichever intent wins"],
  ["lookup: (?<city> @city)", "The same, but a model that has learnt the entity decides"],
];

export function showHelp() {
  const regex = h("input.mono", {
    required: true,
    placeholder: String.raw`\b(show|list) flights?\b`,
    spellcheck: "false",
  });
  const result = h("output");
  async function convert() {
    fill(result);
    fill(result, pattern((await api.post("/rules/convert", { json: { regex: regex.value } })).pattern));
  }
  const columns = [
    ["Write", ([text]) => pattern(text), "nowrap"],
    ["Meaning", ([, meaning]) => meaning, "grow"],
  ];
  const converter = form(
    convert,
    h("div.fields", field("Turn an ordinary regex into a pattern", regex), submit("Convert", "")),
    result,
  );
  dialog("Rule syntax", () => h("div.body", converter, table(columns, SYNTAX)), { wide: true });
}
