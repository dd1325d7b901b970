import { api, follow } from "../core/api.js";
import { h } from "../core/dom.js";
import { button } from "./forms.js";

/** Shows the job's progress in `place`, with a way to cancel it, and resolves with the job when it ends. */
export async function watch(place, title, job, signal) {
  const [bar, stage] = [h("progress", { "aria-label": title }), h("span.muted")];
  const cancel = button("Cancel", () => api.post(`/jobs/${job.id}/cancel`), { kind: "small" });
  function show({ status, progress, stage: name }) {
    stage.textContent =
      status === "queued" ? "waiting for a worker" : `${name ?? "starting"} · ${Math.floor(progress * 100)}%`;
    if (progress > 0) bar.value = progress;
  }
  show(job);
  const element = h("section.card.job", h("div.row", h("strong", title), stage, cancel), bar);
  place.append(element);
  try {
    return await follow(job, show, signal);
  } finally {
    element.remove();
  }
}
