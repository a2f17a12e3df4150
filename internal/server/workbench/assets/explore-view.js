// What a namespace holds, and the way to any resource's page.
import { el, fill } from "./dom.js";
import { number, size } from "./format.js";
import { resourceView } from "./resource-view.js";
import { route, session } from "./session.js";
import { termView } from "./term-view.js";
import { iri } from "./terms.js";
import { displayPrefixes, MAX_NAMES, usage, vocabulary } from "./vocabulary.js";
import { bar, button, card, empty, later, page, stats } from "./widgets.js";

/** @import { Prefixes } from "./prefixes.js" */
/** @import { Usage } from "./vocabulary.js" */

const FIRST_NAMES = 25;

/** @param {URLSearchParams} parameters @param {AbortSignal} signal */
export async function exploreView(parameters, signal) {
  const resource = parameters.get("iri");
  if (resource !== null) return resourceView(resource, signal);
  await session.refresh();
  const { name, triples, quads, graphs, inferred, bytes, hasRules } = session.namespace;
  /** @type {[string, string][]} */
  const figures = [["Statements", number(triples + quads)]];
  if (hasRules) figures.push(["Inferred", number(inferred)]);
  figures.push(["Named graphs", number(graphs)], ["Size", size(bytes)]);
  const nothing = empty("This namespace is empty", el("a", { class: "button primary", href: route("upload") }, "Upload data"));
  const content = triples + quads === 0 ? nothing : [lookUp(signal), later(rankings(name, graphs > 0))];
  return page("Explore", `What the namespace ${name} holds.`, stats(figures), content);
}

/** @param {AbortSignal} signal */
function lookUp(signal) {
  const label = "An IRI or a prefixed name";
  const input = el("input", { name: "iri", required: true, placeholder: label, "aria-label": label, spellcheck: "false" });
  const onsubmit = async (/** @type {Event} */ event) => {
    event.preventDefault();
    const text = input.value.trim().replace(/^<(.*)>$/, "$1");
    const colon = text.indexOf(":");
    const namespace = colon < 0 ? undefined : (await displayPrefixes()).get(text.slice(0, colon));
    if (signal.aborted) return;
    location.hash = route("explore", { iri: namespace ? namespace + text.slice(colon + 1) : text });
  };
  return el("form", { class: "look-up", role: "search", onsubmit }, input, el("button", {}, "Look up"));
}

/** @param {string} namespace @param {boolean} hasGraphs */
async function rankings(namespace, hasGraphs) {
  const [{ classes, predicates, prefixes }, graphs] = await Promise.all([
    vocabulary(),
    hasGraphs && usage(namespace, "GRAPH ?name { ?s ?p ?o }"),
  ]);
  return el(
    "div",
    { class: "columns" },
    ranking("Classes", classes, prefixes),
    ranking("Predicates", predicates, prefixes),
    graphs && ranking("Named graphs", graphs, prefixes),
  );
}

/** @param {string} title @param {Usage[]} usages @param {Prefixes} prefixes */
function ranking(title, usages, prefixes) {
  const most = usages[0]?.uses ?? 1;
  const item = (/** @type {Usage} */ { iri: value, uses }) =>
    el("li", {}, termView(iri(value), prefixes), el("span", { class: "muted" }, number(uses)), bar(uses / most));
  const list = el("ol", { class: "ranking" }, usages.slice(0, FIRST_NAMES).map(item));
  const all = button({ class: "link more", hidden: usages.length <= FIRST_NAMES }, "Show all");
  all.addEventListener("click", () => {
    fill(list, usages.map(item));
    all.remove();
  });
  const amount = el("small", {}, usages.length < MAX_NAMES ? number(usages.length) : `the ${number(MAX_NAMES)} most used`);
  return card([title, amount], usages.length > 0 ? [list, all] : el("p", { class: "muted none" }, "None"));
}
