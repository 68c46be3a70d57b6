/** A run's robots: those of one generation, and the ancestors of the best. */

import { latestOnly } from "../common/api.js";
import { button, element } from "../common/dom.js";
import { counted, countText } from "../common/format.js";
import { attempt } from "../common/messages.js";
import { robotCard } from "./inspector.js";

/** @import {Robot, Run} from "../types.js" */
/** @import {Inspect} from "./inspector.js" */

const PAGE = 48; // ancestors

export class Generation {
  #slider = element("input", {
    type: "range",
    min: "0",
    className: "grow",
    ariaLabel: "Choose a generation",
  });
  #number = element("input", { type: "number", min: "0", ariaLabel: "Generation" });
  #note = element("p", "note");
  #cards = element("div", "robots");
  #more = button("Show more", () => this.#load(this.#cards.childElementCount));
  #problem = element("p", "problem");
  #call = latestOnly();
  #run = "";
  /** @type {number | null} Null follows the latest. */
  #chosen = null;

  /** @param {Inspect} inspect */
  constructor(inspect) {
    this.inspect = inspect;
    for (const input of [this.#slider, this.#number]) {
      input.oninput = () => {
        if (!input.value || !input.validity.valid) return;
        this.#chosen = input.value === input.max ? null : input.valueAsNumber;
        this.#slider.value = this.#number.value = input.value;
        this.#load(0);
      };
    }
    const header = element(
      "header",
      "row",
      element("h2", {}, "Generation"),
      this.#number,
      this.#slider,
    );
    const parts = [header, this.#note, this.#problem, this.#cards, this.#more];
    this.node = element(
      "section",
      { className: "card", ariaLabel: "A generation's robots" },
      ...parts,
    );
  }

  /** @param {Run} run */
  show({ name }) {
    if (name !== this.#run) {
      [this.#run, this.#chosen, this.#more.hidden] = [name, null, true];
      this.#cards.replaceChildren();
    }
    return this.#chosen === null ? this.#load(0) : this.#load(this.#cards.childElementCount, false);
  }

  /** @param {number} start */
  #load(start, showsRobots = true) {
    const run = this.#run;
    return attempt(async () => {
      /** @type {{robots: Robot[], count: number, number: number | null, last: number | null} | null} */
      const answer = await this.#call("generation", { run, number: this.#chosen, start });
      if (!answer) return;
      const { robots, count, number, last } = answer;
      for (const input of [this.#slider, this.#number]) {
        Object.assign(input, { max: last ?? 0, value: number ?? 0, hidden: last === null });
      }
      this.#note.textContent =
        last === null
          ? "This run has logged no robots. A run logs each one unless log_individuals=false."
          : `${counted(count, "robot")}, by fitness. Click one to see it.`;
      if (!showsRobots) return;
      if (start === 0) this.#cards.replaceChildren();
      this.#cards.append(
        ...robots.map((robot) => robotCard({ ...robot, run }, this.inspect, `#${robot.id}`)),
      );
      this.#more.hidden = this.#cards.childElementCount >= count;
    }, this.#problem);
  }
}

export class Ancestry {
  #title = element("h2", {}, "Ancestry");
  #note = element("p", "note");
  #cards = element("div", "robots line");
  #earlier = button("Show earlier ones", () => this.#showMore());
  #problem = element("p", "problem");
  #call = latestOnly();
  #run = "";
  /** @type {Robot[]} Those that have no card yet. */
  #waiting = [];

  /** @param {Inspect} inspect */
  constructor(inspect) {
    this.inspect = inspect;
    const parts = [
      element("header", {}, this.#title),
      this.#note,
      this.#problem,
      this.#earlier,
      this.#cards,
    ];
    this.node = element("section", { className: "card", ariaLabel: "Ancestry" }, ...parts);
  }

  /** @param {Run} run */
  show({ name }) {
    if (name !== this.#run) this.#cards.replaceChildren();
    [this.#run, this.#earlier.hidden] = [name, true];
    return attempt(async () => {
      /** @type {{robots: Robot[], count: number, isAncestry: boolean} | null} */
      const answer = await this.#call("descent", { run: name });
      if (!answer) return;
      this.node.hidden = answer.count === 0;
      this.#title.textContent = answer.isAncestry
        ? "Ancestry of the best"
        : "The best body over time";
      this.#note.textContent = answer.isAncestry
        ? `A line of ${counted(answer.count, "robot")}, from the oldest, at each change of body.`
        : "From the earliest, at each change of body, with its fitness.";
      const shown = Math.max(PAGE, this.#cards.childElementCount);
      this.#waiting = answer.robots;
      this.#cards.replaceChildren();
      this.#showMore(shown);
    }, this.#problem);
  }

  #showMore(count = PAGE) {
    const cards = this.#waiting.splice(-count).map((robot) => {
      const caption =
        robot.run === this.#run ? `gen. ${countText(robot.generation)}` : "earlier run";
      return robotCard(robot, this.inspect, caption);
    });
    this.#cards.prepend(...cards);
    this.#earlier.hidden = this.#waiting.length === 0;
  }
}
