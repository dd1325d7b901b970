// Shows the sign-in form or the console, whichever the tab's key allows.

import { currentKey, onSignOut, signIn, takeLinkKey } from "./core/api.js";
import { applyTheme } from "./core/theme.js";
import { showShell } from "./shell.js";
import { showSignIn } from "./signin.js";
import { notice } from "./ui/widgets.js";

const root = document.getElementById("app");
let lifetime = new AbortController();

function restart() {
  lifetime.abort();
  lifetime = new AbortController();
  return lifetime.signal;
}

async function enter(key) {
  const me = await signIn(key);
  await showShell(root, me, restart());
}

function leave(reason, tone = "bad") {
  restart();
  // One that holds typed text stays, so that the text can be copied.
  for (const dialog of document.querySelectorAll("dialog:not(:has(textarea))")) dialog.close();
  showSignIn(root, reason && notice(tone, reason), enter);
}

function start(key) {
  if (key) enter(key).catch((error) => leave(error.message));
  else leave();
}

applyTheme();
onSignOut(leave);
addEventListener("hashchange", (event) => {
  const key = takeLinkKey();
  if (!key) return;
  event.stopImmediatePropagation();
  start(key);
});
start(takeLinkKey() ?? currentKey());
