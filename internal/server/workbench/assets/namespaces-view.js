// The server's databases.
import { namespacePath, request, sparqlPath } from "./api.js";
import { el, fill } from "./dom.js";
import { count, number, size } from "./format.js";
import { route, session } from "./session.js";
import { ask, button, field, grid, icon, page } from "./widgets.js";

/** @import { Namespace } from "./session.js" */

const rulePrograms = { "": "None", rdfs: "RDFS", "owl-rl": "OWL 2 RL" };

/** @param {URLSearchParams} _ @param {AbortSignal} signal */
export async function namespacesView(_, signal) {
  const body = el("tbody");
  session.addEventListener("change", () => fill(body, session.namespaces.map(row)), { signal });
  await session.refresh();
  const table = el("div", { class: "card namespaces" }, grid(["Name", "#Statements", "#Inferred", "#Graphs", "#Size", ""], body));
  const onclick = () => create(signal);
  const add = session.server.write !== "no" && button({ class: "primary", onclick }, icon("plus"), "New namespace");
  return page("Namespaces", "Each is a database with its own SPARQL endpoint.", table, add);
}

/** @param {Namespace} namespace */
function row(namespace) {
  const { name, triples, quads, inferred, graphs, bytes, hasRules, unionDefaultGraph } = namespace;
  const traits = [namespace.default && "default", hasRules && "rules", unionDefaultGraph && "union graph"];
  const figures = [number(triples + quads), hasRules ? number(inferred) : "–", number(graphs), size(bytes)];
  const removable = !namespace.default && session.server.write !== "no";
  return el(
    "tr",
    {},
    el(
      "td",
      {},
      el("a", { class: "name", href: route("explore", { ns: name }) }, name),
      traits.map((trait) => trait && el("span", { class: "badge" }, trait)),
      el("code", { class: "endpoint" }, new URL(sparqlPath(name), location.href).href),
    ),
    figures.map((figure) => el("td", { class: "numeric" }, figure)),
    el(
      "td",
      { class: "numeric" },
      removable && button({ class: "quiet danger", "aria-label": `Delete ${name}`, onclick: () => remove(namespace) }, "Delete"),
    ),
  );
}

/** @param {AbortSignal} signal ends when the view is left */
function create(signal) {
  const name = el("input", { name: "name", required: true, autocomplete: "off", spellcheck: "false" });
  const rules = el(
    "select",
    { name: "rules" },
    ...Object.entries(rulePrograms).map(([value, label]) => el("option", { value }, label)),
  );
  const union = el("input", { type: "checkbox" });
  async function submit() {
    const body = JSON.stringify({ name: name.value, rules: rules.value, unionDefaultGraph: union.checked });
    await request("api/namespaces", { method: "POST", headers: { "Content-Type": "application/json" }, body });
    await session.refresh();
    if (!signal.aborted) location.hash = route("namespaces", { ns: name.value });
  }
  ask(
    { title: "New namespace", action: "Create", submit },
    field("Name, of letters, digits, - and _", name),
    field("Inference rules", rules),
    el("label", { class: "check" }, union, "The default graph is the union of all graphs"),
  );
}

/** @param {Namespace} namespace */
function remove({ name, triples, quads }) {
  const confirmation = el("input", { name: "name", required: true, autocomplete: "off" });
  async function submit() {
    if (confirmation.value !== name) throw new Error("That is not its name.");
    await request(namespacePath(name), { method: "DELETE" });
    if (session.name === name) location.hash = route("namespaces", { ns: session.server.defaultNamespace });
    await session.refresh();
  }
  ask(
    { title: `Delete ${name}?`, action: "Delete", danger: true, submit },
    el("p", { class: "muted" }, `Its ${count(triples + quads, "statement")} will be gone for good.`),
    field("Type its name to confirm", confirmation),
  );
}
