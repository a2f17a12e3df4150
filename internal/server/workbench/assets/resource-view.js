// A resource's page: its links out and in, and the proofs of those that are inferred.
import { el, fill } from "./dom.js";
import { clip, number } from "./format.js";
import { Links, labelsOf, why } from "./links.js";
import { nickname } from "./prefixes.js";
import { runQuery } from "./results.js";
import { anywhere, route, session } from "./session.js";
import { resultTable } from "./table.js";
import { termView, tripleView } from "./term-view.js";
import { iri, RDF_TYPE, read, textOf, write } from "./terms.js";
import { displayPrefixes } from "./vocabulary.js";
import { button, card, failure, icon, later } from "./widgets.js";

/** @import { Link, Proof } from "./links.js" */
/** @import { Prefixes } from "./prefixes.js" */
/** @import { Term } from "./terms.js" */

const MORE_LINKS = 100;

/** @param {string} value @param {AbortSignal} signal */
export async function resourceView(value, signal) {
  const [resource, { namespace }] = [iri(value), session];
  const name = write(resource);
  const [prefixes, labels] = await Promise.all([displayPrefixes(), labelsOf(namespace, [resource], signal)]);
  signal.throwIfAborted();
  const title = clip(labels.get(name) ?? nickname(value, prefixes), 200);
  document.title = `${title} · weft`;
  const actions = el(
    "p",
    { class: "address" },
    el("code", {}, value),
    el("a", { href: route("query", { text: `DESCRIBE ${name}` }) }, "Describe"),
    /^https?:\/\//i.test(value) && el("a", { href: value, target: "_blank", rel: "noreferrer" }, "Open", icon("outside")),
  );
  const section = (/** @type {"out" | "in"} */ direction) =>
    card(`Links ${direction}`, later(linkGroups(new Links(namespace, resource, direction, signal), prefixes)));
  const uses = later(sampleUses(resource, prefixes, signal));
  return el("div", { class: "page resource" }, el("h1", {}, el("bdi", {}, title)), actions, section("out"), section("in"), uses);
}

/** @param {Links} source @param {Prefixes} prefixes */
async function linkGroups(source, prefixes) {
  const groups = await source.groups();
  if (groups.length === 0) return el("p", { class: "muted none" }, "None");
  const isType = (/** @type {{ predicate: Term }} */ { predicate }) => Number(textOf(predicate) === RDF_TYPE);
  const rows = groups
    .sort((a, b) => isType(b) - isType(a))
    .map(({ predicate, total, links }) => {
      const list = el("ul", {}, ...links.map((link) => linkItem(link, prefixes)));
      const more = button({ class: "link more", onclick: () => showMore().catch((error) => more.replaceWith(failure(error))) });
      const update = () => {
        fill(more, `Show more (${number(total - list.children.length)} left)`).disabled = false;
        more.hidden = list.children.length >= total;
      };
      // The first page came from another query, whose order need not be this one's, so all are read again.
      async function showMore() {
        more.disabled = true;
        const longer = await source.read([source.page(predicate, list.children.length + MORE_LINKS)]);
        fill(list, ...longer.map((link) => linkItem(link, prefixes)));
        update();
      }
      update();
      const heading = el("dt", {}, termView(predicate, prefixes), total > 1 && el("small", {}, number(total)));
      return el("div", {}, heading, el("dd", {}, list, more));
    });
  return el("dl", { class: "links" }, rows);
}

/** @param {Link} link @param {Prefixes} prefixes */
function linkItem({ value, label, details, inferred, triple }, prefixes) {
  const item = el("li", {}, termView(value, prefixes), label !== undefined && el("bdi", { class: "label" }, clip(label, 100)));
  if (inferred) {
    /** @type {HTMLElement | undefined} */
    let proof;
    const toggle = button({ class: "badge inferred", "aria-expanded": "false" }, "inferred · why?");
    toggle.addEventListener("click", () => {
      if (proof) proof.hidden = !proof.hidden;
      proof ??= item.appendChild(
        later(why(session.name, triple).then((root) => el("ul", { class: "proof" }, proofStep(root, prefixes)))),
      );
      toggle.ariaExpanded = String(!proof.hidden);
    });
    item.append(toggle);
  }
  const lines = details.map((detail) =>
    el("li", {}, termView(detail.predicate, prefixes), " ", termView(detail.value, prefixes)),
  );
  if (lines.length > 0) item.append(el("ul", { class: "details" }, lines));
  return item;
}

/** @param {Proof} proof @param {Prefixes} prefixes @returns {HTMLElement} */
function proofStep({ subject, predicate, object, asserted, repeated, rule, source, premises = [], absent = [] }, prefixes) {
  const reason = asserted ? "asserted" : repeated ? "proved above" : `by ${rule}`;
  const grounds = [
    ...premises.map((premise) => proofStep(premise, prefixes)),
    ...absent.map((pattern) => el("li", {}, el("code", {}, pattern), el("span", { class: "badge warning" }, "has no match"))),
  ];
  return el(
    "li",
    {},
    tripleView({ subject: read(subject), predicate: read(predicate), object: read(object) }, prefixes),
    el("span", { class: asserted ? "badge asserted" : "badge inferred", title: source }, reason),
    grounds.length > 0 && el("ul", {}, grounds),
  );
}

/**
 * Some statements that have the resource as their predicate, or are in it as a graph.
 * @param {Term} resource
 * @param {Prefixes} prefixes
 * @param {AbortSignal} signal
 */
async function sampleUses(resource, prefixes, signal) {
  const { namespace } = session;
  const uses = [{ title: "As a predicate", pattern: anywhere(namespace, `?subject ${write(resource)} ?object`) }];
  if (namespace.graphs > 0)
    uses.push({ title: "As a graph", pattern: `GRAPH ${write(resource)} { ?subject ?predicate ?object }` });
  const cards = uses.map(async ({ title, pattern }) => {
    const text = `SELECT * WHERE {\n  ${pattern}\n}`;
    const result = await runQuery(namespace.name, `${text} LIMIT 20`, { signal });
    const all = el("a", { href: route("query", { text }) }, "Query all");
    return result.rows.length > 0 && card([title, all], resultTable({ ...result, whole: false }, prefixes));
  });
  return Promise.all(cards);
}
