export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** For reads whose replies may cross. Each call returns a test of whether a later call has come. */
export function staleGuard() {
  let latest = 0;
  return () => {
    const mine = (latest += 1);
    return () => mine !== latest;
  };
}

/**
 * For work that follows typing. `trigger()` runs it once the typing pauses, and never twice at a time:
 * the server finishes a request even if the page drops it. `work` is told whether it has been overtaken.
 */
export function settled(ms, signal, work) {
  const newest = staleGuard();
  let [timer, running, due] = [0, false, false];
  async function run() {
    due = true;
    if (running) return;
    running = true;
    try {
      while (due && !signal.aborted) {
        due = false;
        await work(newest());
      }
    } finally {
      running = false;
    }
  }
  return function trigger() {
    newest();
    due = false;
    clearTimeout(timer);
    timer = setTimeout(run, ms);
  };
}
