// One tab of the query view: an editor, and what came of running its text.
import { namespacePath, post, ServerError, sparqlPath } from "./api.js";
import { el, fill } from "./dom.js";
import { Editor } from "./editor.js";
import { count, duration, number } from "./format.js";
import { planView } from "./plan.js";
import { merge } from "./prefixes.js";
import { resultView, summaryBar } from "./result-view.js";
import { runQuery } from "./results.js";
import { anywhere, route, session } from "./session.js";
import { declaredPrefixes, isUpdate } from "./sparql.js";
import { displayPrefixes } from "./vocabulary.js";
import { ask, button, empty, failure, field, icon, spinner } from "./widgets.js";

/** @import { Child } from "./dom.js" */
/** @import { Asked } from "./result-view.js" */

/** @type {Record<string, (within: (pattern: string) => string) => string>} */
const starters = {
  "Some statements": (within) => `SELECT * WHERE {\n  ${within("?s ?p ?o")}\n}\nLIMIT 100`,
  "The largest classes": (within) =>
    `SELECT ?class (COUNT(*) AS ?members) WHERE {\n  ${within("?s a ?class")}\n}\nGROUP BY ?class\nORDER BY DESC(?members)`,
  "How classes are linked": (within) =>
    `CONSTRUCT { ?from ?p ?to } WHERE {\n  SELECT DISTINCT ?from ?p ?to {\n    ${within("?s a ?from ; ?p ?o . ?o a ?to")}\n  }\n  LIMIT 60\n}`,
};

const modifier = /Mac|iP/.test(navigator.userAgent) ? "⌘" : "Ctrl";

export class QueryTab {
  /** @type {AbortController | undefined} */
  running;
  updating = false;

  /** @param {string} key where its text is kept @param {string} text @param {() => void} changed */
  constructor(key, text, changed) {
    this.key = key;
    this.editor = new Editor(text, { run: () => this.run(), analyze: () => this.analyze(), changed });
    this.inferred = el("input", { type: "checkbox", checked: true });
    this.inferredLabel = el("label", { class: "check" }, this.inferred, "Inferred");
    this.stop = button({ hidden: true, onclick: () => this.cancel() }, icon("stop"), "Cancel");
    this.output = el("section", { class: "output", "aria-label": "Result" }, this.welcome());
    const toolbar = el(
      "div",
      { class: "toolbar" },
      button({ class: "primary", onclick: () => this.run() }, icon("play"), "Run", el("kbd", {}, `${modifier} ↵`)),
      button(
        { title: `Run it and show its plan (${modifier} Shift ↵)`, onclick: () => this.analyze() },
        icon("gauge"),
        "Analyze",
      ),
      this.stop,
      this.inferredLabel,
      button({ class: "quiet share", onclick: () => this.share() }, icon("link"), "Share"),
    );
    this.element = el("div", { class: "tab-body" }, el("div", { class: "editor" }, this.editor.view.dom), toolbar, this.output);
  }

  welcome() {
    const start = (/** @type {(typeof starters)[string]} */ write) => {
      this.editor.text = write((pattern) => anywhere(session.namespace, pattern));
      this.run();
    };
    const choices = Object.entries(starters).map(([label, write]) => button({ onclick: () => start(write) }, label));
    return empty("Write a query, or start from one of these", el("div", { class: "choices" }, choices));
  }

  showNamespace() {
    this.inferredLabel.hidden = !session.namespace.hasRules;
  }

  /** Its result, even one that is yet to come, would pass for the next namespace's. An update goes on. */
  leaveNamespace() {
    if (this.running && this.updating) return;
    this.cancel();
    this.finish(this.welcome());
  }

  share() {
    const value = new URL(route("query", { text: this.editor.text }), location.href).href;
    const link = el("input", { value, readonly: true });
    // The clipboard API is missing from pages that come over plain HTTP.
    const submit = () => {
      link.select();
      document.execCommand("copy");
    };
    ask(
      { title: "Share this query", action: "Copy link", submit },
      field("The link opens it in a tab, and does not run it", link),
    );
  }

  cancel() {
    this.running?.abort();
  }

  run() {
    this.perform(async (asked, signal) => {
      if (isUpdate(asked.query)) return update(asked, signal);
      const [start, known] = [performance.now(), displayPrefixes()];
      const result = await runQuery(asked.namespace, asked.query, { signal, inferred: asked.inferred });
      const millis = performance.now() - start;
      return resultView(asked, result, millis, merge(declaredPrefixes(asked.query), await known));
    });
  }

  analyze() {
    this.perform(async ({ namespace, query, inferred }, signal) => {
      if (isUpdate(query)) throw new Error("Only queries can be analyzed.");
      const response = await post(`${namespacePath(namespace)}/analyze`, { query, inferred: String(inferred) }, signal);
      return planView(await response.json());
    });
  }

  /** @param {(asked: Asked, signal: AbortSignal) => Promise<Child[]>} work */
  async perform(work) {
    const asked = { namespace: session.name, query: this.editor.text, inferred: this.inferred.checked };
    // An update that is cut off may or may not have committed, so only Cancel does that.
    if (this.running && this.updating) return;
    this.updating = isUpdate(asked.query);
    this.cancel();
    const running = new AbortController();
    this.running = running;
    const [start, clock] = [performance.now(), el("span", { "aria-hidden": "true" })];
    const ticker = setInterval(() => fill(clock, ` for ${duration(performance.now() - start)}`), 100);
    fill(this.output, summaryBar([spinner(), "Running", clock]));
    this.stop.hidden = false;

    const outcome = await work(asked, running.signal).catch((error) => this.describe(error, asked, running.signal));
    clearInterval(ticker);
    if (this.running !== running) return;
    const elsewhere = asked.namespace !== session.name;
    this.finish(elsewhere && summaryBar(`This update was sent to the namespace ${asked.namespace}`), outcome);
  }

  /** @param {...(Child | Child[])} output */
  finish(...output) {
    this.running = undefined;
    this.stop.hidden = true;
    fill(this.output, ...output);
  }

  /** @param {unknown} error @param {Asked} asked @param {AbortSignal} signal */
  describe(error, { query }, signal) {
    if (signal.aborted) return summaryBar(isUpdate(query) ? "Cancelled, unless it had begun to commit" : "Cancelled");
    if (!(error instanceof ServerError && error.position)) return failure(error);
    const message = error.message.replace(/^\d+:\d+: /, "");
    if (query === this.editor.text) this.editor.showError(error.position, message);
    return failure(`Line ${error.position.line}, column ${error.position.column}: ${message}`);
  }
}

/** @param {Asked} asked @param {AbortSignal} signal */
async function update({ namespace, query, inferred }, signal) {
  const start = performance.now();
  const { headers } = await post(sparqlPath(namespace), { update: query, inferred: String(inferred) }, signal);
  const took = duration(performance.now() - start);
  const [inserted, deleted] = [Number(headers.get("Weft-Inserted")), Number(headers.get("Weft-Deleted"))];
  await session.refresh().catch(console.warn); // the update stands all the same
  return [summaryBar(`Committed in ${took}`), empty(`Inserted ${count(inserted, "statement")}, deleted ${number(deleted)}`)];
}
