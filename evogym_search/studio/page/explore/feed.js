/** The folder's runs, asked for again and again while a view shows them. */

import { call, hasTrouble } from "../common/api.js";
import { part } from "../common/dom.js";

/** @import {Run} from "../types.js" */

const PAUSE_MS = 1000;

/** @param {Run} run */
export const isGoing = ({ state }) => ["starting", "running", "stopping"].includes(state);

/** @param {Run} run */
export const titleOf = ({ name }) => (name === "." ? "This folder" : name);

export class Feed {
  /** @type {Run[]} */
  runs = [];
  /** @type {(() => void)[]} */
  #listeners = [];
  #timer = 0;
  #asked = 0;

  /** @param {() => void} listener */
  watch(listener) {
    this.#listeners.push(listener);
  }

  /** @param {string | null} name */
  find(name) {
    return this.runs.find((run) => run.name === name);
  }

  async refresh() {
    const number = ++this.#asked;
    clearTimeout(this.#timer);
    const isWanted = !document.hidden && (part("design").hidden || hasTrouble());
    // A failure shows as the banner, and the next try may mend it.
    const answer = isWanted ? await call("runs").catch(() => null) : null;
    if (number !== this.#asked) return;
    this.#timer = setTimeout(() => this.refresh(), PAUSE_MS);
    if (!answer) return;
    this.runs = answer.runs;
    for (const listener of this.#listeners) listener();
  }
}
