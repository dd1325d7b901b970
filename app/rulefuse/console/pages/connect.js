import { fill, h } from "../core/dom.js";
import { date } from "../core/format.js";
import { codeBlock, curl } from "../ui/code.js";
import { tabList } from "../ui/forms.js";
import { keysCard } from "../ui/keys.js";
import { table } from "../ui/table.js";
import { card, heading, notice, toolCard, withCode } from "../ui/widgets.js";

const NO_KEY = "YOUR_KEY";
// JSON's strings are also Python's, JavaScript's and YAML's.
const quoted = JSON.stringify;

// Each is [label, advice, lines(request)].
const SNIPPETS = {
  curl: [
    "curl",
    "For a POSIX shell.",
    ({ base, key, project, text }) =>
      curl(`${base}/classify`, key, `{"project": ${quoted(project)}, "text": ${quoted(text)}}`),
  ],
  python: [
    "Python",
    "Needs the `rulefuse` package: run `pip install .` in a clone of the Rulefuse repository that this server came from. Any HTTP library can send the request under curl instead.",
    ({ base, key, project, text }) => [
      "from rulefuse import Client",
      "",
      `client = Client(${quoted(base)}, ${quoted(key)}, project=${quoted(project)})`,
      `answer = client.classify(${quoted(text)})`,
      "print(answer.intent, answer.confidence, answer.entities)",
    ],
  ],
  javascript: [
    "JavaScript",
    "For your bot's server, as an ES module. A key in a web page is public.",
    ({ base, key, project, text }) => [
      `const response = await fetch(${quoted(`${base}/classify`)}, {`,
      '  method: "POST",',
      `  headers: { Authorization: "Bearer ${key}", "Content-Type": "application/json" },`,
      `  body: JSON.stringify({ project: ${quoted(project)}, text: ${quoted(text)} }),`,
      "});",
      "const answer = await response.json();",
      "if (!response.ok) throw new Error(answer.detail);",
      "console.log(answer.intent, answer.confidence, answer.entities);",
    ],
  ],
  rasa: [
    "Rasa",
    "Add this to `endpoints.yml`, and restart `rasa run`. Stories, rules and responses stay as they are.",
    ({ base, key, project }) => [
      "nlu:",
      `  url: ${quoted(`${base}/projects/${project}`)}`,
      `  token: ${quoted(key)}`,
    ],
  ],
};
const REPLY = [
  ["intent", "What the message means. It is `null` for a fallback: ask the user again, or hand over."],
  ["confidence", "From 0 to 1. The project's threshold has been applied already."],
  ["entities", "Each with its `name`, `value`, `start` and `end`. A date or an amount is also `resolved`."],
  ["source", "`rule`, `model` or `fallback`. A fallback has a `reason`."],
];

export async function connect(context) {
  const { api, me, name, params } = context;
  const { examples } = await api.get("/examples", { query: { limit: 20 } });
  // The page's own address, so that it holds behind a proxy and under a path prefix.
  const base = new URL(".", location.href).href.slice(0, -1);
  const request = { base, project: name, text: examples.find((example) => example.intent)?.text ?? "hello" };
  const snippet = h("div.stack", { role: "tabpanel" });
  let [chosen, key] = [Object.hasOwn(SNIPPETS, params.with) ? params.with : "curl"];

  function draw() {
    const [, advice, lines] = SNIPPETS[chosen];
    const missing = !key && ` Make a key above, and it takes the place of \`${NO_KEY}\`.`;
    fill(
      snippet,
      codeBlock(lines({ ...request, key: key ?? NO_KEY }).join("\n")),
      h("p.muted", withCode(advice + (missing || ""))),
    );
  }
  function choose(id) {
    chosen = id;
    context.remember({ with: id });
    draw();
  }
  function changed(secret) {
    key = secret;
    draw();
  }

  const keys = await keysCard(context, { changed });
  const labels = Object.entries(SNIPPETS).map(([id, [label]]) => [id, label]);
  const columns = [
    ["Field", ([field]) => h("code", field)],
    ["Meaning", ([, meaning]) => withCode(meaning), "grow"],
  ];
  return [
    heading("Connect", "Send your users' messages here, and get their intents and entities back."),
    me.expires_at &&
      notice("plain", `Your sign-in expires on ${date(me.expires_at)}, so do not give its key to a bot.`),
    keys,
    card("The request", tabList("Language", labels, chosen, choose), snippet),
    toolCard(
      "The reply",
      h("a", { href: "docs", target: "_blank" }, "Every route of the API"),
      table(columns, REPLY),
    ),
  ];
}
