import { fill, h } from "./core/dom.js";
import { anyDraft } from "./editor/drafts.js";
import { field, form, submit } from "./ui/forms.js";
import { brand, notice } from "./ui/widgets.js";

export function showSignIn(root, reason, enter) {
  const key = h("input", { type: "password", required: true, autocomplete: "off" });
  document.title = "Sign in · Rulefuse";
  fill(
    root,
    h(
      "main.signin",
      brand(),
      h(
        "section.card",
        h("h1", "Sign in"),
        reason,
        anyDraft() && notice("warn", "Your unsaved edits are kept in this tab only, so sign in here."),
        form(
          () => enter(key.value.trim().replace(/^http.*#key=/, "")),
          field("API key", key, "Or paste a whole sign-in link."),
          submit("Sign in"),
        ),
        h(
          "p.muted",
          h("code", "rulefuse serve"),
          " prints a link that signs you in. Or use an author or admin key: the admin key is in the file ",
          h("code", "admin.key"),
          " in the server's data folder, unless ",
          h("code", "RULEFUSE_ADMIN_KEY"),
          " sets it.",
        ),
      ),
    ),
  );
  key.focus();
}
