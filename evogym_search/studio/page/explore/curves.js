/** A metric of one run or of several, and how those compare. */

import { latestOnly } from "../common/api.js";
import { element, options } from "../common/dom.js";
import { countText, scoreText, timeText } from "../common/format.js";
import { attempt } from "../common/messages.js";
import { Chart, keyAt } from "./chart.js";
import { isGoing, titleOf } from "./feed.js";

/** @import {Run} from "../types.js" */
/** @typedef {{key: string, values: string[]}} Difference */

const COSTS = ["generations", "steps", "minutes", "episodes", "bodies"];
const NOT_METRICS = ["generation", "episodes", "env_steps", "seconds"];

/** @param {string} metric */
const labelOf = (metric) => metric.replaceAll("_", " ");

/** @type {(curve: number[], reward: number | null) => boolean} */
const endsAt = (curve, reward) =>
  !curve.length || Math.abs((curve.at(-1) ?? 0) - (reward ?? 0)) < 0.01;

/** @type {(runs: Run[], differences: Difference[]) => HTMLElement} */
function comparison(runs, differences) {
  const heads = runs.map((run, index) => element("th", {}, keyAt(index), titleOf(run)));
  /** @type {Difference[]} */
  const rows = [
    { key: "task", values: runs.map(({ task }) => task) },
    { key: "reward", values: runs.map(({ scores }) => scoreText(scores.reward)) },
    { key: "held-out reward", values: runs.map(({ scores }) => scoreText(scores.held_out_mean)) },
    { key: "episodes", values: runs.map(({ scores }) => countText(scores.episodes)) },
    { key: "time", values: runs.map(({ scores }) => timeText(scores.seconds)) },
    ...differences,
  ];
  const body = rows.map(({ key, values }) =>
    element(
      "tr",
      {},
      element("th", {}, key),
      ...values.map((text) => element("td", {}, text && text !== "null" ? text : "–")),
    ),
  );
  const head = element("thead", {}, element("tr", {}, element("td"), ...heads));
  return element("table", {}, head, element("tbody", {}, ...body));
}

export class Curves {
  #metric = element(
    "select",
    { ariaLabel: "Metric" },
    ...options([["best_reward", "best reward"]]),
  );
  #against = element(
    "select",
    { ariaLabel: "Against" },
    ...options(COSTS.map((cost) => [cost, cost])),
  );
  #chart = new Chart();
  #gap = element(
    "p",
    { className: "note", hidden: true },
    "A search's scores are quick estimates. The champion's is exact.",
  );
  #table = element("div", "scrolls");
  #problem = element("p", "problem");
  #call = latestOnly();
  /** @type {Run[]} */
  #runs = [];
  #shown = "";

  constructor() {
    this.#metric.onchange = this.#against.onchange = () => this.show(this.#runs);
    const against = element("span", "note", "against");
    const header = element(
      "header",
      "row",
      element("h2", "grow", "Progress"),
      this.#metric,
      against,
      this.#against,
    );
    this.node = element(
      "section",
      "card curves",
      header,
      this.#chart.node,
      this.#gap,
      this.#problem,
      this.#table,
    );
  }

  /** @param {Run[]} runs */
  show(runs) {
    const [metric, against] = [this.#metric.value, this.#against.value];
    const now = JSON.stringify([
      metric,
      against,
      runs.map((run) => [run.name, run.version, run.state]),
    ]);
    if (now === this.#shown) return;
    [this.#runs, this.#shown] = [runs, now];
    attempt(async () => {
      /** @type {{curves: {x: number[], y: number[]}[], metrics: string[], differences: Difference[]} | null} */
      const answer = await this.#call("curves", {
        runs: runs.map(({ name }) => name),
        metric,
        against,
      });
      if (!answer) return;
      const metrics = [...new Set([...answer.metrics, metric])].filter(
        (name) => !NOT_METRICS.includes(name),
      );
      if (String(metrics) !== String(Array.from(this.#metric.options, ({ value }) => value))) {
        this.#metric.replaceChildren(...options(metrics.map((name) => [name, labelOf(name)])));
        this.#metric.value = metric;
      }
      const lines = answer.curves.map((curve, index) => ({ ...curve, name: titleOf(runs[index]) }));
      this.#chart.show({ lines, xLabel: against, yLabel: labelOf(metric) });
      this.#gap.hidden =
        metric !== "best_reward" ||
        lines.every(({ y }, at) => isGoing(runs[at]) || endsAt(y, runs[at].scores.reward));
      this.#table.replaceChildren(
        ...(runs.length > 1 ? [comparison(runs, answer.differences)] : []),
      );
    }, this.#problem);
  }
}
