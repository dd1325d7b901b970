export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/**
 * For work that follows typing. `trigger()` runs it once the typing pauses, and never twice at a time:
 * the server finishes a request even if the page drops it. `work` is told whether it has been overtaken.
 */
export function settled(ms, signal, work) {
  let [timer, running, due, asked] = [0, false, false, 0];
  async function run() {
    due = true;
    if (running) return;
    running = true;
    try {
      while (due && !signal.aborted) {
        const mine = asked;
        due = false;
        await work(() => mine !== asked);
      }
    } finally {
      running = false;
    }
  }
  return function trigger() {
    asked += 1;
    due = false;
    clearTimeout(timer);
    timer = setTimeout(run, ms);
  };
}
