// The requests that the server is working on.
import { refusal } from "./access.js";
import { poll, request } from "./api.js";
import { el, fill } from "./dom.js";
import { duration, size } from "./format.js";
import { route, session } from "./session.js";
import { button, empty, failure, page, spinner } from "./widgets.js";

/**
 * @typedef {object} Job
 * @property {string} id
 * @property {string} kind
 * @property {string} namespace
 * @property {string} text
 * @property {string} client
 * @property {number} elapsedMillis
 * @property {number} sentBytes
 * @property {{ phase: string, done: number, total: number }} [progress]
 */

/** @param {URLSearchParams} _ @param {AbortSignal} signal */
export function runningView(_, signal) {
  const subtitle = "Queries, updates and loads in all namespaces, oldest first.";
  return page("Running", subtitle, refusal(session.server.admin, "Seeing what runs") ?? jobList(signal));
}

/** @param {AbortSignal} signal */
function jobList(signal) {
  const [notice, list] = [el("div"), el("ul", { class: "jobs" })];
  /** An item stays while its job does, so that focus and selected text do. @type {Map<string, ReturnType<typeof jobItem>>} */
  const items = new Map();

  /** @param {Job[]} jobs */
  function show(jobs) {
    for (const [id, { element }] of items) {
      if (jobs.some((job) => job.id === id)) continue;
      element.remove();
      items.delete(id);
    }
    for (const job of jobs) {
      const item = items.get(job.id) ?? jobItem(job);
      if (!items.has(job.id)) list.append(item.element);
      items.set(job.id, item);
      item.update(job);
    }
    fill(notice, items.size === 0 && empty("Nothing is running"));
  }

  poll("api/queries", 500, signal, show, (error) => {
    show([]);
    fill(notice, failure(error));
  });
  return [notice, list];
}

/** @param {Job} job */
function jobItem({ id, kind, namespace, text, client }) {
  const [elapsed, facts] = [el("strong", { class: "elapsed" }), el("span", { class: "muted" })];
  const cancel = button({ class: "danger" }, "Cancel");
  cancel.addEventListener("click", async () => {
    cancel.disabled = true;
    await request(`api/queries/${encodeURIComponent(id)}`, { method: "DELETE" }).catch((error) => {
      if (error.status !== 404) element.append(failure(error)); // with 404 it has just ended by itself
    });
  });
  const open = kind === "query" && el("a", { class: "button quiet", href: route("query", { ns: namespace, text }) }, "Open");
  const header = el("header", {}, spinner(), elapsed, el("span", { class: "badge" }, kind), facts, open, cancel);
  const element = el("li", { class: "card" }, header, el("pre", { tabindex: 0 }, text));
  /** @param {Job} job */
  function update({ elapsedMillis, sentBytes, progress }) {
    fill(elapsed, duration(elapsedMillis));
    fill(
      facts,
      [namespace && `in ${namespace}`, `from ${client}`, sentBytes && `${size(sentBytes)} sent`, progress?.phase]
        .filter(Boolean)
        .join(" · "),
    );
  }
  return { element, update };
}
