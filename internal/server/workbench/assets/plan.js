// An analyzed plan as a tree, with the operators that took the time marked.
import { el } from "./dom.js";
import { count, duration, number, size } from "./format.js";
import { summaryBar } from "./result-view.js";
import { bar, button, grid } from "./widgets.js";

/**
 * @typedef {object} Operator
 * @property {string} name
 * @property {string} [detail]
 * @property {string[]} [properties]
 * @property {number} [estimatedRows]
 * @property {number} [rows]
 * @property {number} [nanos] its own time, summed over workers
 * @property {number} [memoryBytes]
 * @property {number} [spilledBytes]
 * @property {number} [sentBytes] to other nodes
 * @property {Operator[][]} [inputs] pipelines of its own
 * @property {Operator[][]} [branches] steps that its input is pushed through
 */
/**
 * @typedef {object} Analysis
 * @property {number} [rows]
 * @property {number} [planningNanos]
 * @property {number} [runningNanos]
 * @property {number} [peakMemoryBytes]
 * @property {number} [spilledBytes]
 * @property {number} [threads]
 * @property {Operator[]} plan
 * @property {NodeWork[]} [nodes] in a cluster, those that took part
 */
/** @typedef {{ name: string, nanos: number, sentBytes: number, receivedBytes: number, peakMemoryBytes?: number }} NodeWork */

/** An operator is a hot spot if it takes this share of the time. */
const HOT = 0.2;
const NOTABLE_BYTES = 1 << 20;

/** @param {Operator} operator */
const pipelinesOf = ({ inputs = [], branches = [] }) => [...inputs, ...branches];

/** @param {Operator[]} pipeline @returns {Operator[]} */
const flatten = (pipeline) => pipeline.flatMap((operator) => [operator, ...pipelinesOf(operator).flatMap(flatten)]);

const time = (nanos = 0) => duration(nanos / 1e6);

/** @param {Analysis} analysis */
export function planView(analysis) {
  const { plan, nodes, rows = 0, planningNanos, runningNanos, peakMemoryBytes = 0, spilledBytes = 0, threads = 1 } = analysis;
  const operators = flatten(plan);
  const total = operators.reduce((sum, { nanos = 0 }) => sum + nanos, 0) || 1;
  const lines = new Map(operators.map((operator) => [operator, operatorLine(operator, (operator.nanos ?? 0) / total)]));

  /** @param {Operator[]} pipeline @returns {HTMLElement} */
  const tree = (pipeline) =>
    el(
      "ol",
      { class: "pipeline" },
      pipeline.map((operator) => el("li", {}, lines.get(operator), pipelinesOf(operator).map(tree))),
    );

  const hotSpots = operators
    .filter(({ nanos = 0 }) => nanos / total >= HOT)
    .sort((a, b) => (b.nanos ?? 0) - (a.nanos ?? 0))
    .map((operator) =>
      button(
        { class: "badge hot", title: "Go to this hot spot", onclick: () => lines.get(operator)?.focus() },
        `${operator.name} ${number((100 * (operator.nanos ?? 0)) / total)}%`,
      ),
    );
  const facts = [`planned in ${time(planningNanos)}`, count(threads, "thread"), `${size(peakMemoryBytes)} of memory`];
  if (spilledBytes > 0) facts.push(`${size(spilledBytes)} spilled`);
  const summary = [el("strong", {}, count(rows, "row")), ` in ${time(runningNanos)} · ${facts.join(" · ")}`];
  const headings = ["Operator (rows flow down; its inputs are under it)", "Rows", "Estimate", "Own time"];
  const header = el("div", { class: "operator heading" }, ...headings.map((text) => el("span", {}, text)));
  const details = el("div", { class: "plan" }, nodes && workByNode(nodes), header, tree(plan));
  return [summaryBar(summary, ...hotSpots), el("div", { class: "scroll" }, details)];
}

/** @param {NodeWork[]} nodes */
function workByNode(nodes) {
  const total = nodes.reduce((sum, { nanos }) => sum + nanos, 0) || 1;
  const rows = nodes.map(({ name, nanos, sentBytes, receivedBytes, peakMemoryBytes = 0 }) => {
    const figures = [time(nanos), `${number((100 * nanos) / total)}%`, ...[sentBytes, receivedBytes, peakMemoryBytes].map(size)];
    const cells = figures.map((figure) => el("td", { class: "numeric" }, figure));
    return el("tr", {}, el("td", {}, name), cells);
  });
  return el("div", { class: "nodes" }, grid(["Node", "#Work", "#Share", "#Sent", "#Received", "#Memory"], el("tbody", {}, rows)));
}

/** @param {Operator} operator @param {number} share */
function operatorLine(operator, share) {
  const { name, detail, properties = [], rows = 0, estimatedRows, nanos, memoryBytes = 0, spilledBytes, sentBytes } = operator;
  // Too few rows prove nothing: a filled LIMIT stops what is before it.
  const underestimated = estimatedRows !== undefined && rows >= 1000 && rows >= 10 * estimatedRows;
  return el(
    "div",
    { class: share >= HOT ? "operator hot" : "operator", tabindex: -1, title: properties.join("; ") },
    el(
      "span",
      { class: "what" },
      el("strong", {}, name),
      el("code", {}, detail),
      memoryBytes >= NOTABLE_BYTES && el("span", { class: "badge" }, size(memoryBytes)),
      !!sentBytes && el("span", { class: "badge" }, `sent ${size(sentBytes)}`),
      !!spilledBytes && el("span", { class: "badge warning" }, `spilled ${size(spilledBytes)}`),
      underestimated && el("span", { class: "badge warning" }, `${number(rows / Math.max(estimatedRows, 1))}× the estimate`),
    ),
    el("span", {}, number(rows)),
    el("span", { class: "muted" }, estimatedRows !== undefined && number(estimatedRows)),
    el("span", { class: "time" }, time(nanos), bar(share)),
  );
}
