// The only way to the server. The key lives in this tab's session storage and travels as a Bearer header.
// There are no cookies, so no other site can act with it. A sign-in link has its key in the fragment, which is
// never sent; the browser's list of visited pages may keep it, which is why that key expires.

import { pause } from "./tasks.js";

const KEY = "rulefuse.key";
const POLL_MS = 500;
let signedOut;

export class ApiError extends Error {
  constructor(status, problem) {
    super(problem.detail);
    this.status = status;
    this.problem = problem;
  }
}

export const currentKey = () => sessionStorage.getItem(KEY);
export const onSignOut = (listener) => (signedOut = listener);

/** The key of a sign-in link, which is taken out of the address bar and the tab's history. */
export function takeLinkKey() {
  if (!location.hash.startsWith("#key=")) return null;
  const key = location.hash.slice("#key=".length);
  history.replaceState(null, "", location.pathname);
  return key;
}

export async function signIn(key) {
  if (!/^[\x20-\x7e]+$/.test(key)) throw new Error("A key holds only plain letters, digits and signs.");
  const me = await (await send("GET", "/keys/me", {}, key)).json();
  sessionStorage.setItem(KEY, key);
  return me;
}

export function signOut(reason, tone) {
  sessionStorage.removeItem(KEY);
  signedOut(reason, tone);
}

async function send(method, path, { json, query = {}, revision, ...options }, key = currentKey()) {
  const headers = { Authorization: `Bearer ${key}` };
  if (json) [headers["Content-Type"], options.body] = ["application/json", JSON.stringify(json)];
  if (revision != null) headers["If-Match"] = `"${revision}"`;
  const search = new URLSearchParams(
    Object.entries(query).filter(([, value]) => value != null && value !== ""),
  );
  const response = await fetch(`.${path}?${search}`, {
    method,
    headers,
    cache: "no-store",
    ...options,
  }).catch((error) => {
    if (error.name === "AbortError") throw error;
    throw new ApiError(0, {
      detail: "The server cannot be reached. Check that it is running, and try again.",
    });
  });
  if (response.ok) return response;
  const problem = await response
    .json()
    .catch(() => ({ detail: `The server answered with status ${response.status}.` }));
  if (response.status === 401 && key === currentKey()) signOut(problem.detail);
  if (response.status === 412 && revision != null)
    problem.detail = "Someone else has just changed the rules or lists, so nothing was saved. Start again.";
  throw new ApiError(response.status, problem);
}

async function request(method, path, options) {
  const response = await send(method, path, options);
  if (options.blob) return response.blob();
  const reply = response.status === 204 ? null : await response.json();
  if (response.status !== 202 || reply.kind !== "compile") return reply;
  const job = await follow(reply);
  if (job.status === "succeeded") return job.result;
  throw new ApiError(422, { detail: job.error ?? "The edit was cancelled.", errors: job.errors });
}

/** Resolves with the job once it has ended, however it ended. Waits out a restart of the server. */
export async function follow(job, onProgress, signal) {
  for (let wait = 0; ; wait = POLL_MS) {
    await pause(wait);
    try {
      job = await api.get(`/jobs/${job.id}`, { signal });
      if (!isUnfinished(job)) return job;
      onProgress?.(job);
    } catch (error) {
      if (![0, 502, 503].includes(error.status)) throw error;
    }
  }
}

export const isUnfinished = (job) => job.status === "queued" || job.status === "running";

// Leaving a page abandons its reads, but never a write or the read that a write waits for.
function client(prefix, signal) {
  const write =
    (method) =>
    (path, options = {}) =>
      request(method, prefix + path, options);
  return {
    get: (path, options) => request("GET", prefix + path, { signal, ...options }),
    getForWrite: write("GET"),
    post: write("POST"),
    put: write("PUT"),
    patch: write("PATCH"),
    delete: write("DELETE"),
  };
}

export const api = client("");
export const projectApi = (name, signal) => client(`/projects/${encodeURIComponent(name)}`, signal);

/** Reads first, since a PUT would bring back a project that was deleted meanwhile. */
export async function changeSettings(project, json) {
  await project.getForWrite("");
  await project.put("", { json });
}
