// The frame of the page, and which view is in it. An address is like #/explore?ns=kb&iri=...
import { askForToken, token, tokenListeners } from "./api.js";
import { clusterView } from "./cluster-view.js";
import { el, fill, setAttributes } from "./dom.js";
import { exploreView } from "./explore-view.js";
import { namespacesView } from "./namespaces-view.js";
import { QueryView } from "./query-view.js";
import { runningView } from "./running-view.js";
import { route, session } from "./session.js";
import { uploadView } from "./upload-view.js";
import { button, failure, icon, later } from "./widgets.js";

/** @typedef {(parameters: URLSearchParams, signal: AbortSignal) => Node | Promise<Node>} View its signal ends when it is left */

/** @type {{ name: string, title: string, view?: View }[]} */
const places = [
  { name: "query", title: "Query" },
  { name: "explore", title: "Explore", view: exploreView },
  { name: "upload", title: "Upload", view: uploadView },
  { name: "running", title: "Running", view: runningView },
  { name: "namespaces", title: "Namespaces", view: namespacesView },
  { name: "cluster", title: "Cluster", view: clusterView },
];

const links = new Map(places.map(({ name, title }) => [name, el("a", { hidden: name === "cluster" }, title)]));
const navigation = el("nav", { "aria-label": "Views" }, ...links.values());
const picker = el("select", { "aria-label": "Namespace" });
const tokenButton = button({ class: "quiet", hidden: true, onclick: askForToken }, icon("key"), "Token");
const settings = el(
  "div",
  { class: "settings" },
  tokenButton,
  el("label", { class: "check" }, el("span", {}, "Namespace"), picker),
);
const outlet = el("div", { class: "outlet", tabindex: -1 });
const main = el("main", {}, outlet);

/** It is hidden and never removed, so that its results are there on coming back. @type {QueryView | undefined} */
let queryView;
let visit = new AbortController();

function address() {
  const [, name, search] = /^#\/(\w+)\??(.*)/.exec(location.hash) ?? [];
  return { place: places.find((place) => place.name === name), parameters: new URLSearchParams(search) };
}

function drawHeader() {
  const current = address().place?.name ?? "query";
  for (const [name, link] of links) {
    const hidden = name === (session.server.cluster ? "namespaces" : "cluster"); // A cluster holds one database.
    setAttributes(link, { href: route(name), hidden, "aria-current": name === current && "page" });
  }
  fill(picker, ...session.namespaces.map(({ name }) => el("option", {}, name))).value = session.name;
  tokenButton.hidden = token() === "" && ![session.server.write, session.server.admin].includes("token");
  tokenButton.classList.toggle("given", token() !== "");
}

function showView() {
  const { place, parameters } = address();
  visit.abort();
  visit = new AbortController();
  const { signal } = visit;
  const chosen = parameters.get("ns") ?? session.server.defaultNamespace;
  if (chosen !== session.name) queryView?.leaveNamespace();
  session.name = chosen;
  document.title = `${place?.title ?? "Query"} · weft`;
  drawHeader();

  const view = place?.view;
  const exists = session.namespaces.some(({ name }) => name === session.name);
  outlet.hidden = !view && exists;
  if (queryView) queryView.element.hidden = !outlet.hidden;
  if (!view && exists) {
    queryView ??= new QueryView();
    if (!queryView.element.isConnected) main.append(queryView.element);
    queryView.open(parameters.get("text"));
    fill(outlet);
    return;
  }
  const draw = async () => (view ? view(parameters, signal) : failure(`There is no namespace "${session.name}".`));
  fill(outlet, later(draw()));
  if (document.activeElement !== picker) outlet.focus();
}

const logo = el("span", { class: "logo" }, el("img", { src: "assets/logo.svg", alt: "" }), "weft");
document.body.append(el("header", { class: "top" }, logo, navigation, settings), main);
session.addEventListener("change", drawHeader);
picker.addEventListener("change", () => {
  location.hash = route(address().place?.name ?? "query", { ns: picker.value });
});
addEventListener("hashchange", showView);
tokenListeners.push((server) => {
  session.server = server;
  // A view that was refused is drawn again. Any other may be in the middle of the request that asked for the token.
  if (outlet.querySelector(".refusal")) showView();
  else drawHeader();
});
session.refresh().then(showView, (error) => fill(outlet, failure(error)));
