// The nodes of a cluster.
import { refusal } from "./access.js";
import { poll } from "./api.js";
import { el, fill } from "./dom.js";
import { number, size } from "./format.js";
import { session } from "./session.js";
import { failure, grid, page } from "./widgets.js";

/**
 * @typedef {object} Member
 * @property {string} name
 * @property {string} url
 * @property {number} threads
 * @property {boolean} draining
 * @property {number} share of the partitions, from 0 to 1
 * @property {string} version
 * @property {{ bytes: number, limitBytes: number, fetchedBytes: number }} cache
 * @property {string[]} [silent] the members that do not answer it
 */
/** @typedef {{ self: string, writer: string, members: Member[] }} Overview */

/** @param {URLSearchParams} _ @param {AbortSignal} signal */
export function clusterView(_, signal) {
  const subtitle = "Any node answers a query, and shares the work with the others. One of them writes.";
  return page("Cluster", subtitle, refusal(session.server.admin, "Seeing the nodes") ?? memberList(signal));
}

/** @param {AbortSignal} signal */
function memberList(signal) {
  const [notice, body] = [el("div"), el("tbody")];
  /** @param {Overview} overview */
  function show(overview) {
    const rows = overview.members.map((member) => row(member, overview));
    fill(body, rows);
    fill(notice, !overview.writer && failure("There is no writer at the moment."));
  }
  poll("api/cluster", 2000, signal, show, (error) => fill(notice, failure(error)));
  const headings = ["Node", "#Partitions", "#Threads", "#Cache", "#Fetched", "#Commit"];
  return [notice, el("div", { class: "card namespaces" }, grid(headings, body))];
}

/** @param {Member} member @param {Overview} overview */
function row({ name, url, threads, draining, share, version, cache, silent = [] }, { self, writer }) {
  const traits = [name === writer && "writer", name === self && "serves this page"];
  const warnings = [draining && "stopping", silent.length > 0 && `cannot reach ${silent.join(", ")}`];
  const filled = `${size(cache.bytes)} of ${size(cache.limitBytes)}`;
  const figures = [`${number(100 * share)}%`, number(threads), filled, size(cache.fetchedBytes), version];
  return el(
    "tr",
    {},
    el(
      "td",
      {},
      el("strong", { class: "name" }, name),
      traits.map((trait) => trait && el("span", { class: "badge" }, trait)),
      warnings.map((warning) => warning && el("span", { class: "badge warning" }, warning)),
      el("code", { class: "endpoint" }, url),
    ),
    figures.map((figure) => el("td", { class: "numeric" }, figure)),
  );
}
