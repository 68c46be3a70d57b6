/** The Explore view: the list of runs, and the one that is open. */

import { button, element, find, part, setText } from "../common/dom.js";
import { scoreText } from "../common/format.js";
import { Curves } from "./curves.js";
import { Elites } from "./elites.js";
import { isGoing, titleOf } from "./feed.js";
import { Learning } from "./learning.js";
import { Ancestry, Generation } from "./robots.js";
import { Standing, showBody, showState } from "./standing.js";

/** @import {Run} from "../types.js" */
/** @import {Feed} from "./feed.js" */
/** @import {Inspect} from "./inspector.js" */

const ROBOTS_EVERY_MS = 5000; // for a run that is going on, so that they hold still for a click

/** @param {Run} run */
const addressOf = ({ name }) => `explore/${encodeURIComponent(name.toWellFormed())}`;

class Entry {
  #body = element("span", "picture");
  #detail = element("small");
  #badge = element("span", "badge");

  /**
   * @param {Run} run
   * @param {() => void} onCompare
   */
  constructor(run, onCompare) {
    const label = `Compare ${titleOf(run)}`;
    this.compare = element("input", {
      type: "checkbox",
      ariaLabel: label,
      title: "Compare",
      onchange: onCompare,
    });
    const text = element(
      "span",
      "grow",
      element("b", { title: run.name }, titleOf(run)),
      this.#detail,
    );
    const open = button("", () => location.assign(`#${addressOf(run)}`), "quiet entry");
    open.append(this.#body, text, this.#badge);
    this.node = element("li", "row", open, this.compare);
  }

  /** @type {(run: Run, isOpen: boolean) => void} */
  show(run, isOpen) {
    this.node.ariaCurrent = String(isOpen);
    showBody(this.#body, run.scores.body, 30);
    setText(this.#detail, `${scoreText(run.scores.reward)} · ${run.world || run.task}`);
    showState(this.#badge, run);
    this.#badge.hidden = run.state === "finished";
  }
}

export class Explore {
  /** @type {Map<string, Entry>} */
  #entries = new Map();
  #filter = find("run-filter", HTMLInputElement);
  #curves = new Curves();
  #robotsShown = { name: "", version: "", at: 0 };
  /** @type {string | undefined} */
  #open;

  /**
   * @param {Feed} feed
   * @param {Inspect} inspect
   */
  constructor(feed, inspect) {
    this.feed = feed;
    this.standing = new Standing(feed, ({ name, scores }) =>
      inspect({ ...scores, run: name, isBest: true }),
    );
    const [learning, elites, ancestry, generation] = [
      new Learning(),
      new Elites(inspect),
      new Ancestry(inspect),
      new Generation(inspect),
    ];
    this.robotPanels = [learning, elites, ancestry, generation];
    part("run").append(
      this.standing.node,
      this.#curves.node,
      learning.node,
      ...elites.nodes,
      ancestry.node,
      generation.node,
    );
    this.#filter.oninput = () => this.show();
    feed.watch(() => this.show());
  }

  show() {
    if (part("explore").hidden) return;
    const { runs } = this.feed;
    const named = runs.find((run) => `#${addressOf(run)}` === location.hash);
    const open = named ?? runs.find(({ name }) => name === this.#open) ?? runs[0];
    this.#open = open?.name;
    this.#showList();
    [part("run").hidden, part("no-runs").hidden] = [!open, Boolean(open)];
    if (!open) return;
    this.standing.show(open);
    const others = runs.filter(
      (run) => run !== open && this.#entries.get(run.name)?.compare.checked,
    );
    this.#curves.show([open, ...others]);
    this.#showRobots(open);
  }

  #showList() {
    const [{ runs }, wanted] = [this.feed, this.#filter.value.toLowerCase()];
    const entries = runs.map((run) => {
      const entry = this.#entries.get(run.name) ?? new Entry(run, () => this.show());
      entry.show(run, run.name === this.#open);
      entry.node.hidden = !`${run.name} ${run.task} ${run.world}`.toLowerCase().includes(wanted);
      return /** @type {const} */ ([run.name, entry]);
    });
    const isSame =
      JSON.stringify([...this.#entries.keys()]) === JSON.stringify(runs.map(({ name }) => name));
    this.#entries = new Map(entries);
    if (!isSame) part("runs").replaceChildren(...entries.map(([, entry]) => entry.node));
  }

  /** @param {Run} run */
  async #showRobots(run) {
    const [{ name, version }, shown] = [run, this.#robotsShown];
    const isRecent = isGoing(run) && performance.now() - shown.at < ROBOTS_EVERY_MS;
    if (name === shown.name && (version === shown.version || isRecent)) return;
    const now = { name, version, at: Infinity };
    this.#robotsShown = now;
    await Promise.all(this.robotPanels.map((panel) => panel.show(run)));
    now.at = performance.now();
  }
}
