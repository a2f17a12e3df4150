// What the server has said of itself, and which namespace is being looked at.
import { get, token } from "./api.js";

/** @import { Server } from "./api.js" */
/**
 * @typedef {object} Namespace
 * @property {string} name
 * @property {boolean} default
 * @property {number} triples
 * @property {number} quads
 * @property {number} graphs
 * @property {number} inferred
 * @property {number} bytes
 * @property {boolean} unionDefaultGraph
 * @property {boolean} hasRules
 */

class Session extends EventTarget {
  /** @type {Server} */
  server = { version: "", defaultNamespace: "", write: "no", admin: "no", prefixes: {}, maxUploadBytes: 0 };
  /** @type {Namespace[]} */
  namespaces = [];
  name = "";
  /** Refreshes are numbered, since their replies may come in any order. */
  #asked = 0;
  #answered = 0;

  get namespace() {
    const found = this.namespaces.find(({ name }) => name === this.name);
    if (!found) throw new Error(`There is no namespace "${this.name}".`);
    return found;
  }

  /** The prefixes that a query need not declare. */
  get prefixes() {
    return new Map(Object.entries(this.server.prefixes ?? {}));
  }

  /** Call it after anything has been written. It fires "change". @returns {Promise<void>} */
  async refresh() {
    const [turn, sentToken] = [++this.#asked, token()];
    const [server, namespaces] = await Promise.all([get("api/server"), get("api/namespaces")]);
    if (turn < this.#answered) return;
    // What the server allows depends on the token.
    if (sentToken !== token()) return this.refresh();
    [this.#answered, this.server, this.namespaces] = [turn, server, namespaces];
    this.dispatchEvent(new Event("change"));
  }
}

export const session = new Session();

/** The link to a view of the current namespace. @param {string} view @param {Record<string, string>} parameters */
export const route = (view, parameters = {}) => `#/${view}?${new URLSearchParams({ ns: session.name, ...parameters })}`;

/**
 * A pattern that matches in any graph of a namespace, perhaps more than once.
 * @param {Namespace} namespace
 * @param {string} pattern
 */
export const anywhere = ({ graphs, unionDefaultGraph }, pattern) =>
  graphs > 0 && !unionDefaultGraph ? `{ ${pattern} } UNION { GRAPH ?graph { ${pattern} } }` : pattern;
