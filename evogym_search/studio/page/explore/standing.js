/** One run's card: its state and scores, its best robot so far, and stopping and resuming it. */

import { call } from "../common/api.js";
import { button, element, setText } from "../common/dom.js";
import { countText, scoreText, timeText } from "../common/format.js";
import { attempt, openDialog, tell } from "../common/messages.js";
import { thumbnail } from "../common/paint.js";
import { fromBodyText } from "../common/shape.js";
import { isGoing, titleOf } from "./feed.js";

/** @import {Run} from "../types.js" */
/** @import {Feed} from "./feed.js" */

/** @type {Record<string, string>} */
const NOTES = {
  starting: "The first generation waits for the physics to compile.",
  stopping: "It ends its generation, and saves its work.",
};
/** @type {Record<string, (run: Run) => string>} */
const FIGURES = {
  reward: ({ scores }) => scoreText(scores.reward),
  "held-out": ({ scores }) => scoreText(scores.held_out_mean),
  generations: ({ scores }) => countText(scores.generations),
  time: ({ scores }) => timeText(scores.seconds),
};

/** @type {(badge: HTMLElement, run: Run) => void} */
export function showState(badge, { state }) {
  setText(badge, state === "interrupted" ? "stopped" : state);
  badge.dataset.state = state;
}

/** @type {(place: HTMLElement, body: string, side: number) => void} */
export function showBody(place, body, side) {
  if (place.dataset.body === body) return;
  place.dataset.body = body;
  place.replaceChildren(...(body ? [thumbnail(fromBodyText(body), side)] : []));
}

/** A command line, with a button that copies it. */
export function commandBox() {
  const code = element("code");
  const copy = async () => {
    await navigator.clipboard.writeText(code.textContent ?? "");
    tell("Copied. Run it in the studio's folder.");
  };
  return {
    code,
    node: element(
      "div",
      "command",
      code,
      button("Copy", () => attempt(copy), "link"),
    ),
  };
}

/** @returns {Promise<number | null>} */
function askMinutes() {
  const input = element("input", {
    type: "number",
    min: "0.01",
    step: "any",
    value: "2",
    required: true,
  });
  const go = element(
    "footer",
    "row",
    element("button", { className: "primary", value: "go" }, "Go on"),
  );
  const form = element(
    "form",
    { method: "dialog", className: "stack" },
    element("label", {}, "Minutes more", input),
    go,
  );
  const dialog = openDialog("The run has met its budget", "narrow", form);
  input.select();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () =>
      resolve(dialog.returnValue ? input.valueAsNumber : null),
    );
  });
}

export class Standing {
  /** @type {Run | null} */
  #run = null;
  #title = element("h2");
  #badge = element("span", "badge");
  #note = element("p", "note");
  #body = element("span");
  #bodyLabel = element("span", "playing");
  #figures = Object.keys(FIGURES).map(() => element("dd"));
  #stop = button("Stop", () => this.#order(() => call("stop", { run: this.#run?.name })));
  #resume = button("Resume", () => this.#order(() => this.#goOn()));
  #problems = element("p", { className: "problem", role: "alert" });
  #command = commandBox();

  /**
   * @param {Feed} feed
   * @param {(run: Run) => void} onBest Called for a click on the best robot.
   */
  constructor(feed, onBest) {
    this.feed = feed;
    this.best = button("", () => this.#run && onBest(this.#run), "robot");
    this.best.append(this.#body, this.#bodyLabel);
    const figures = Object.keys(FIGURES).map((name, index) =>
      element("div", {}, element("dt", {}, name), this.#figures[index]),
    );
    const header = element(
      "header",
      "row",
      this.#title,
      this.#badge,
      element("span", "grow"),
      this.#stop,
      this.#resume,
    );
    const facts = element("div", "grow", this.#note, element("dl", "figures", ...figures));
    const middle = element("div", "row", this.best, facts);
    this.node = element(
      "section",
      "card standing",
      header,
      middle,
      this.#problems,
      this.#command.node,
    );
  }

  /** @param {Run} run */
  show(run) {
    this.#run = run;
    setText(this.#title, titleOf(run));
    showState(this.#badge, run);
    const isElsewhere = isGoing(run) && !run.canStop;
    const task = run.world ? `${run.task}, in ${run.world}` : run.task;
    setText(this.#note, NOTES[run.state] ?? (isElsewhere ? `${task} (started elsewhere)` : task));
    showBody(this.#body, run.scores.body, 64);
    setText(this.#bodyLabel, isGoing(run) ? "Play the best" : "Play champion");
    this.best.hidden = !run.scores.body;
    Object.values(FIGURES).forEach((figure, index) => {
      setText(this.#figures[index], figure(run));
    });
    [this.#stop.hidden, this.#stop.disabled] = [!run.canStop, run.state === "stopping"];
    this.#resume.hidden = isGoing(run) || run.state === "unreadable";
    setText(this.#resume, run.state === "finished" ? "Go on…" : "Resume");
    setText(this.#problems, run.problems.join("\n"));
    setText(this.#command.code, run.command ?? "");
    this.#command.node.hidden = !run.command;
  }

  /** @param {() => Promise<unknown>} order */
  async #order(order) {
    await attempt(order);
    await this.feed.refresh();
  }

  async #goOn() {
    if (!this.#run) return;
    const { name, state, scores } = this.#run;
    if (state !== "finished") return call("resume", { run: name });
    const more = await askMinutes();
    return more && call("resume", { run: name, minutes: (scores.seconds ?? 0) / 60 + more });
  }
}
