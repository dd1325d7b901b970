// Unsaved rule files, `{text, base}` by project, and unsaved settings under `PROJECT/settings`.
// They outlast a change of page, a reload and an expired key.

const DRAFTS = "rulefuse.drafts";
const drafts = new Map(JSON.parse(sessionStorage.getItem(DRAFTS)));

export const draftOf = (project) => drafts.get(project);
export const anyDraft = () => drafts.size > 0;

export function keepDraft(project, draft) {
  if (draft) drafts.set(project, draft);
  else drafts.delete(project);
}

export function dropDrafts() {
  drafts.clear();
  sessionStorage.removeItem(DRAFTS);
}

function store() {
  // First, so that drafts too large for the storage do not bring back older ones.
  sessionStorage.removeItem(DRAFTS);
  sessionStorage.setItem(DRAFTS, JSON.stringify([...drafts]));
}

addEventListener("beforeunload", (event) => anyDraft() && event.preventDefault());
addEventListener("pagehide", store);
document.addEventListener("visibilitychange", store);
