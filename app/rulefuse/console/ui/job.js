import { api, follow } from "../core/api.js";
import { h, update } from "../core/dom.js";
import { pause } from "../core/tasks.js";
import { button } from "./forms.js";
import { notice } from "./widgets.js";

const LOOK_MS = 3000;
const WITHOUT = { compile: "edits of rules and lists", train: "trainings and evaluations" };

/** Says which of the queues no worker serves, for as long as that is so. One may just be starting. */
export function workerNotice(signal, queues = Object.keys(WITHOUT)) {
  const element = h("div.stack");
  async function look() {
    const { workers } = await api.get("/health", { signal });
    const idle = queues.filter((queue) => workers?.[queue] === 0);
    const waiting = idle.map((queue) => WITHOUT[queue]).join(", and ");
    update(
      element,
      idle.length
        ? [
            notice(
              "warn",
              `No worker is running for ${waiting}. They wait until \`rulefuse worker\` is started.`,
            ),
          ]
        : [],
    );
    await pause(LOOK_MS);
    if (idle.length && element.isConnected) await look();
  }
  // Other requests report a server that is away.
  look().catch(() => {});
  return element;
}

/** Shows the job's progress in `place`, with a way to cancel it, and resolves with the job when it ends. */
export async function watch(place, title, job, signal) {
  const [bar, stage] = [h("progress", { "aria-label": title }), h("span.muted")];
  const cancel = button("Cancel", () => api.post(`/jobs/${job.id}/cancel`), { kind: "small" });
  const idle = workerNotice(signal, ["train"]);
  function show({ status, progress, stage: name }) {
    stage.textContent =
      status === "queued" ? "waiting for a worker" : `${name ?? "starting"} · ${Math.floor(progress * 100)}%`;
    if (progress > 0) bar.value = progress;
    idle.hidden = status !== "queued";
  }
  show(job);
  const element = h("section.card.job", h("div.row", h("strong", title), stage, cancel), bar, idle);
  place.append(element);
  try {
    return await follow(job, show, signal);
  } finally {
    element.remove();
  }
}
