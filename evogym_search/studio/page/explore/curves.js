/** A metric of one run or of several, and how those compare. */

import { latestOnly } from "../common/api.js";
import { element, options } from "../common/dom.js";
import { countText, scoreText, timeText } from "../common/format.js";
import { attempt } from "../common/messages.js";
import { Chart, colourAt } from "./chart.js";
import { titleOf } from "./feed.js";

/** @import {Run} from "../types.js" */
/** @typedef {{key: string, values: string[]}} Difference */

const COSTS = ["generations", "steps", "minutes", "episodes", "bodies"];
const NOT_METRICS = ["generation", "episodes", "env_steps", "seconds"];

/** @param {string} metric */
const labelOf = (metric) => metric.replaceAll("_", " ");

/** @type {(runs: Run[], differences: Difference[]) => HTMLElement} */
function comparison(runs, differences) {
  const heads = runs.map((run, index) => {
    const key = element("i", "key");
    key.style.background = colourAt(index);
    return element("th", {}, key, titleOf(run));
  });
  /** @type {Difference[]} */
  const rows = [
    { key: "task", values: runs.map(({ task, world }) => world || task) },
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
      ...values.map((text) => element("td", {}, text || "–")),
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
      this.#problem,
      this.#table,
    );
  }

  /** @param {Run[]} runs */
  show(runs) {
    const [metric, against] = [this.#metric.value, this.#against.value];
    const now = JSON.stringify([metric, against, runs.map(({ name, version }) => [name, version])]);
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
      this.#table.replaceChildren(
        ...(runs.length > 1 ? [comparison(runs, answer.differences)] : []),
      );
    }, this.#problem);
  }
}
