// The frame around every page: the project switcher, navigation, and routing by the URL's fragment.

import { ApiError, api, projectApi, signOut } from "./core/api.js";
import { fill, h, update } from "./core/dom.js";
import { date, number } from "./core/format.js";
import { go, href, route } from "./core/route.js";
import { THEMES, chooseTheme, chosenTheme } from "./core/theme.js";
import { anyDraft, dropDrafts } from "./editor/drafts.js";
import { connect } from "./pages/connect.js";
import { evaluation } from "./pages/evaluation.js";
import { examples } from "./pages/examples.js";
import { history } from "./pages/history.js";
import { inbox } from "./pages/inbox.js";
import { intents } from "./pages/intents.js";
import { lists } from "./pages/lists.js";
import { overview } from "./pages/overview.js";
import { playground } from "./pages/playground.js";
import { rules } from "./pages/rules.js";
import { sequences } from "./pages/sequences.js";
import { createProject, settings } from "./pages/settings.js";
import { suggestions } from "./pages/suggestions.js";
import { isOutOfDate, training } from "./pages/training.js";
import { confirm } from "./ui/dialog.js";
import { button, iconButton, select } from "./ui/forms.js";
import { icon } from "./ui/icons.js";
import { forgetSecrets } from "./ui/keys.js";
import { brand, empty, linkButton, loading } from "./ui/widgets.js";

// A page is `async (context) => nodes`. `count` names the project's figure that its link shows.
const PAGES = {
  overview: { title: "Overview", show: overview },
  playground: { title: "Playground", show: playground },
  connect: { title: "Connect", show: connect },
  rules: { title: "Rules", show: rules, count: "rules", group: "Write" },
  suggestions: { title: "Suggestions", show: suggestions },
  lists: { title: "Word lists", show: lists, count: "lists" },
  history: { title: "History", show: history },
  examples: { title: "Examples", show: examples, count: "examples", group: "Teach" },
  intents: { title: "Intents", show: intents },
  inbox: { title: "Inbox", show: inbox, count: "inbox" },
  training: { title: "Training", show: training },
  evaluation: { title: "Evaluation", show: evaluation },
  sequences: { title: "Sequences", show: sequences, group: "More" },
  settings: { title: "Settings", show: settings },
};
const LAST_PROJECT = "rulefuse.project";

export async function showShell(root, me, lifetime) {
  const choice = h("select", { "aria-label": "Project" });
  const switcher = h("div.switcher", choice, !me.project && iconButton("plus", "New project", createProject));
  const nav = h("nav", { "aria-label": "Pages" });
  const main = h("main", { tabindex: -1 });
  const likeliest = () =>
    [localStorage.getItem(LAST_PROJECT), "demo", "default", ...projects].find((name) =>
      projects.includes(name),
    );
  let visit = new AbortController();
  let projects = [];
  let [summary, entering] = [null, true];

  async function leave() {
    const lose = "Rules and settings that you have edited and not saved will be lost.";
    if (anyDraft() && !(await confirm("Sign out?", lose, "Sign out"))) return;
    visit.abort();
    dropDrafts();
    window.history.replaceState(null, "", location.pathname);
    signOut();
  }

  function drawFrame(name, page) {
    const project = summary?.name === name ? summary : null;
    update(choice, [...select(projects).options]);
    choice.value = name;
    choice.onchange = () => go(choice.value, page);
    update(
      nav,
      Object.entries(PAGES).flatMap(([id, { title, count, group }]) => [
        ...(group ? [h("span.group", group)] : []),
        h(
          "a",
          { href: href(name, id), "aria-current": id === page && "page" },
          icon(id),
          title,
          project?.[count] > 0 && h("span.count", number(project[count])),
          id === "training" &&
            project &&
            isOutOfDate(project) &&
            h("span.dot", { title: "The model is out of date" }),
        ),
      ]),
    );
  }

  async function open() {
    visit.abort();
    for (const dialog of document.querySelectorAll("dialog")) dialog.close();
    const { signal } = (visit = new AbortController());
    let address = location.hash;
    let { project: name, page, params } = route();
    if (!Object.hasOwn(PAGES, page)) page = "overview";
    fill(main, loading());
    // At once, or the links would lead back to the last project for as long as this one loads.
    if (name) drawFrame(name, page);
    try {
      ({ projects } = await api.get("/projects", { signal }));
      // The address may be left from a sign-in with another project's key.
      if (entering && me.project && name && name !== me.project) {
        window.history.replaceState(null, "", href(me.project, "overview"));
        return await open();
      }
      entering = false;
      name ||= likeliest();
      if (!projects.includes(name))
        throw new ApiError(404, { detail: `This key can open no project named “${name}”.` });
      if (route().project) localStorage.setItem(LAST_PROJECT, name);
      document.title = `${PAGES[page].title} · ${name} · Rulefuse`;
      const context = {
        name,
        me,
        params,
        signal,
        api: projectApi(name, signal),
        href: (to, query) => href(name, to, query),
        remember(query) {
          // The address changes a moment before `hashchange` ends this visit.
          if (signal.aborted || location.hash !== address) return;
          window.history.replaceState(null, "", href(name, page, query));
          address = location.hash;
        },
        reload: () => signal.aborted || open(),
        async refresh() {
          summary = context.project = await context.api.get("");
          drawFrame(name, page);
        },
      };
      await context.refresh();
      const content = await PAGES[page].show(context);
      if (signal.aborted) return;
      fill(main, content);
      scrollTo(0, 0);
      // An arrow key changes the switcher's value, and the next press must not land in the page.
      if (document.activeElement === choice) return;
      (main.querySelector("[data-focus]") ?? main).focus({ preventScroll: true });
    } catch (error) {
      if (signal.aborted) return;
      const other = projects.length > 0 && !projects.includes(name) && likeliest();
      const way = other ? linkButton(`Open ${other}`, href(other, "overview")) : button("Try again", open);
      drawFrame(other || name, other ? "overview" : page);
      fill(main, empty("warning", "This page could not be opened", error.message, way));
    }
  }

  const theme = select(THEMES, chosenTheme(), {
    "aria-label": "Theme",
    onchange: () => chooseTheme(theme.value),
  });
  const who = h(
    "div.who",
    h("strong", me.name ?? `${me.role} key`),
    h("span.muted", `${me.role} · ${me.project ?? "all projects"}`),
    me.expires_at && h("span.muted", `until ${date(me.expires_at)}`),
  );
  fill(
    root,
    button("Skip to the page", () => main.focus(), { kind: "skip" }),
    h(
      "aside.sidebar",
      brand(),
      switcher,
      nav,
      h("footer", theme, who, iconButton("leave", "Sign out", leave)),
    ),
    main,
  );
  addEventListener("hashchange", open, { signal: lifetime });
  lifetime.addEventListener("abort", () => {
    visit.abort();
    forgetSecrets();
  });
  await open();
}
