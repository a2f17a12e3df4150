// The query view: tabs, whose texts outlast the page.
import { storageKey } from "./api.js";
import { el, fill } from "./dom.js";
import { QueryTab } from "./query-tab.js";
import { route } from "./session.js";
import { button, iconButton } from "./widgets.js";

const FIRST_QUERY = "SELECT * WHERE {\n  ?s ?p ?o\n}\nLIMIT 100";
// Each text has a key of its own, so that two windows do not overwrite each other's.
const TEXTS = storageKey("text-v1:");
const CURRENT = storageKey("current-text");

/** A tab is named by the comment that its text starts with. @param {QueryTab} tab @param {number} index */
const titleOf = (tab, index) => /^#\s*(\S.*)/.exec(tab.editor.view.state.doc.line(1).text)?.[1] ?? `Query ${index + 1}`;

export class QueryView {
  /** @type {QueryTab[]} */
  tabs = [];
  /** @type {QueryTab | undefined} */
  current;
  strip = el("nav", { class: "tabs", "aria-label": "Queries" });
  element = el("div", { class: "query" }, el("h1", { class: "unseen" }, "Query"), this.strip);

  constructor() {
    const current = sessionStorage.getItem(CURRENT);
    const keys = Object.keys(localStorage).filter((key) => key.startsWith(TEXTS));
    for (const key of keys.sort()) this.add(localStorage.getItem(key) ?? "", key);
    this.current = this.tabs.find(({ key }) => key === current) ?? this.tabs[0] ?? this.add(FIRST_QUERY);
  }

  /** A link may bring a query. It is never run unasked, since it may be an update. @param {string | null} text */
  open(text) {
    if (text !== null) history.replaceState(null, "", route("query"));
    this.select(text === null ? this.current : (this.tabs.find(({ editor }) => editor.text === text) ?? this.add(text)));
  }

  leaveNamespace() {
    for (const tab of this.tabs) tab.leaveNamespace();
  }

  /** @param {string} text */
  add(text, key = `${TEXTS}${Date.now()}-${this.tabs.length}`) {
    const save = () => {
      try {
        localStorage.setItem(key, tab.editor.text);
      } catch (error) {
        console.warn("The text is too large to keep.", error);
      }
    };
    const tab = new QueryTab(key, text, () => {
      save();
      this.update();
    });
    save();
    this.tabs.push(tab);
    this.element.append(tab.element);
    return tab;
  }

  /** @param {QueryTab} tab */
  close(tab) {
    const index = this.tabs.indexOf(tab);
    this.tabs.splice(index, 1);
    localStorage.removeItem(tab.key);
    tab.cancel();
    tab.editor.view.destroy();
    tab.element.remove();
    this.select(tab === this.current ? this.tabs[Math.max(0, index - 1)] : this.current);
  }

  /** @param {QueryTab | undefined} chosen */
  select(chosen) {
    this.current = chosen;
    for (const tab of this.tabs) {
      tab.element.hidden = tab !== chosen;
      tab.showNamespace();
    }
    sessionStorage.setItem(CURRENT, chosen?.key ?? "");
    // Someone who is going through the namespaces by key stays there.
    if (!document.activeElement?.matches("select")) chosen?.editor.view.focus();
    this.update();
  }

  update() {
    const labels = this.tabs.map((tab, index) => {
      const title = titleOf(tab, index);
      return el(
        "div",
        { class: "tab", "aria-current": tab === this.current && "true" },
        button({ class: "title", title, onclick: () => this.select(tab) }, title),
        this.tabs.length > 1 && iconButton("close", `Close ${title}`, () => this.close(tab)),
      );
    });
    fill(
      this.strip,
      labels,
      iconButton("plus", "New query", () => this.select(this.add(""))),
    );
  }
}
