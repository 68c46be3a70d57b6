/** The Try view: the drawing under a simple gait, and the run that was started from it. */

import { find, isTyping, part } from "../common/dom.js";
import { toMessage } from "../design/drawing.js";
import { Curves } from "../explore/curves.js";
import { isGoing } from "../explore/feed.js";
import { Standing } from "../explore/standing.js";
import { Player } from "../play/player.js";
import { Training } from "./training.js";

/** @import {About, Run} from "../types.js" */
/** @import {Store} from "../design/store.js" */
/** @import {Feed} from "../explore/feed.js" */

export class Try {
  #player = new Player();
  #curves = new Curves();
  #gait = find("gait", HTMLSelectElement);
  #period = find("period", HTMLInputElement);
  #wasGoing = false;

  /**
   * @param {Store} store
   * @param {Feed} feed
   * @param {About} about
   */
  constructor(store, feed, about) {
    this.store = store;
    this.feed = feed;
    this.standing = new Standing(feed, (run) => this.#playBest(run));
    this.training = new Training(store, about, () => {
      this.#wasGoing = true;
      feed.refresh();
    });
    part("trial").append(this.#player.node);
    part("progress").append(this.standing.node, this.#curves.node);
    this.#gait.onchange =
      this.#period.onchange =
      part("play-drawing").onclick =
        () => this.#playDrawing();
    this.#period.oninput = () => {
      part("period-text").textContent = this.#period.value;
    };
    addEventListener("keydown", (event) => {
      if (part("try").hidden || isTyping(event) || event.ctrlKey || event.metaKey) return;
      if (event.key === "p") location.hash = "design";
      if (event.key === " " && event.target === document.body) this.#player.toggle();
    });
    feed.watch(() => this.#showRun());
  }

  enter() {
    this.#playDrawing();
    this.training.show();
  }

  leave() {
    this.#player.clear("");
  }

  #playDrawing() {
    const { drawing } = this.store;
    const request = {
      drawing: toMessage(drawing),
      gait: this.#gait.value,
      period: this.#period.valueAsNumber,
    };
    this.#player.load({
      request,
      title: "Your drawing, untrained",
      fileName: "drawing",
      target: drawing.target,
    });
  }

  /** @param {Run} run */
  #playBest(run) {
    const title = `${isGoing(run) ? "The best so far" : "The champion"} of ${run.name}`;
    this.#player.load({ request: { run: run.name }, title, fileName: run.name });
  }

  /** The latest that this studio has started, which the server lists first. */
  #showRun() {
    const run = this.feed.runs.find(({ command }) => command);
    part("progress").hidden = !run;
    if (!run || part("try").hidden) return;
    this.standing.show(run);
    this.#curves.show([run]);
    if (this.#wasGoing && !isGoing(run) && run.scores.body) this.#playBest(run);
    this.#wasGoing = isGoing(run);
  }
}
