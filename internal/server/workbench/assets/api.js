// The server's HTTP API. URLs are relative, so that a reverse proxy may put the page under any path.
import { el } from "./dom.js";
import { ask, field } from "./widgets.js";

/** @typedef {"yes" | "token" | "no"} Permission */
/**
 * @typedef {object} Server
 * @property {string} version
 * @property {string} defaultNamespace
 * @property {Permission} write
 * @property {Permission} admin
 * @property {Record<string, string> | null} prefixes
 * @property {number} maxUploadBytes
 * @property {boolean} [cluster]
 */

export class ServerError extends Error {
  /** @param {number} status @param {string} message @param {string | null} position as LINE:COLUMN */
  constructor(status, message, position = null) {
    super(message.trim() || `The server answered ${status}.`);
    this.status = status;
    const [line, column] = position?.split(":").map(Number) ?? [];
    this.position = line && column ? { line, column } : undefined;
  }
}

/** Servers behind one proxy share an origin, and so its storage. @param {string} name */
export const storageKey = (name) => `weft:${location.pathname}:${name}`;

export const token = () => sessionStorage.getItem(storageKey("token")) ?? "";

/** @returns {Record<string, string>} */
const authorization = (secret = token()) => (secret ? { Authorization: `Bearer ${secret}` } : {});

/** Each is told what the server allows with a new token. @type {((server: Server) => void)[]} */
export const tokenListeners = [];

/** @type {Promise<boolean> | undefined} */
let asking;

/** Asks for the token, and says whether the user gave one. Requests that fail together share one dialog. */
export function askForToken() {
  const input = el("input", { type: "password", name: "token", autocomplete: "off", value: token(), pattern: "[ -~]*" });
  async function submit() {
    const secret = input.value.trim();
    const response = await fetch("api/server", { headers: authorization(secret) });
    /** @type {Server | undefined} */
    const server = response.ok ? await response.json() : undefined;
    if (!server || (secret && server.admin === "token")) throw new Error("The server does not take this token.");
    sessionStorage.setItem(storageKey("token"), secret);
    for (const listener of tokenListeners) listener(server);
  }
  asking ??= ask(
    { title: "Access token", action: "Use token", submit },
    el("p", { class: "muted" }, "Writes and administration need the server's token. It is kept until this tab closes."),
    field("Token", input),
  ).then((given) => {
    asking = undefined;
    return given && token() !== "";
  });
  return asking;
}

/** @template T @param {() => Promise<T>} attempt @returns {Promise<T>} */
async function withToken(attempt) {
  try {
    return await attempt();
  } catch (error) {
    if (error instanceof ServerError && error.status === 401 && (await askForToken())) return attempt();
    throw error;
  }
}

const unreachable = "The server cannot be reached.";

/** @param {string} path @param {RequestInit & { headers?: Record<string, string> }} init */
export function request(path, init = {}) {
  return withToken(async () => {
    const response = await fetch(path, { ...init, headers: { ...init.headers, ...authorization() } }).catch((error) => {
      throw init.signal?.aborted ? error : new Error(unreachable);
    });
    if (response.ok) return response;
    throw new ServerError(response.status, await response.text(), response.headers.get("Weft-Error-Position"));
  });
}

/** @param {string} path @param {Record<string, string>} fields @param {AbortSignal} [signal] */
export const post = (path, fields, signal) => request(path, { method: "POST", body: new URLSearchParams(fields), signal });

/** @template T @param {string} path @param {AbortSignal} [signal] @returns {Promise<T>} */
export const get = async (path, signal) => (await request(path, { signal, cache: "no-store" })).json();

/**
 * Gets a path again and again, until the signal ends or the token is refused.
 * @template T
 * @param {string} path
 * @param {number} millis
 * @param {AbortSignal} signal
 * @param {(value: T) => void} show
 * @param {(error: unknown) => void} fail
 */
export async function poll(path, millis, signal, show, fail) {
  try {
    show(await get(path, signal));
  } catch (error) {
    fail(error);
    if (error instanceof ServerError && error.status === 401) return;
  }
  if (!signal.aborted) setTimeout(() => poll(path, millis, signal, show, fail), millis);
}

/** @param {string} namespace */
export const sparqlPath = (namespace) => `namespace/${encodeURIComponent(namespace)}/sparql`;

/** @param {string} namespace */
export const namespacePath = (namespace) => `api/namespaces/${encodeURIComponent(namespace)}`;

/**
 * Posts a file. Unlike fetch, XMLHttpRequest says how much of it has gone.
 * @template T
 * @param {string} path
 * @param {File} file
 * @param {(sent: number) => void} onProgress
 * @param {AbortSignal} signal
 * @returns {Promise<T>}
 */
export function postFile(path, file, onProgress, signal) {
  return withToken(
    () =>
      new Promise((resolve, reject) => {
        signal.throwIfAborted();
        const xhr = new XMLHttpRequest();
        xhr.open("POST", path);
        for (const [name, value] of Object.entries(authorization())) xhr.setRequestHeader(name, value);
        xhr.upload.onprogress = (event) => onProgress(event.loaded);
        xhr.onload = () =>
          xhr.status < 300 ? resolve(JSON.parse(xhr.response)) : reject(new ServerError(xhr.status, xhr.response));
        xhr.onerror = () => reject(new Error(unreachable));
        xhr.onabort = () => reject(signal.reason);
        signal.addEventListener("abort", () => xhr.abort());
        xhr.send(file);
      }),
  );
}
