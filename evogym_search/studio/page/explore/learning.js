/** How each body's policy learned, for the runs that have a learner. */

import { latestOnly } from "../common/api.js";
import { element } from "../common/dom.js";
import { attempt } from "../common/messages.js";
import { thumbnail } from "../common/paint.js";
import { fromBodyText } from "../common/shape.js";
import { Chart, keyAt } from "./chart.js";

/** @import {Run} from "../types.js" */

export class Learning {
  #chart = new Chart();
  #legend = element("div", "row legend");
  #problem = element("p", "problem");
  #call = latestOnly();
  node = element(
    "section",
    { className: "card", ariaLabel: "Learning", hidden: true },
    element("h2", {}, "Learning"),
    element(
      "p",
      "note",
      "The mean return in training of the bodies that got furthest. Where learning begins, the best reward above starts anew.",
    ),
    this.#problem,
    this.#chart.node,
    this.#legend,
  );

  /** @param {Run} run */
  show({ name }) {
    return attempt(async () => {
      /** @type {{curves: {body: string, x: number[], y: number[]}[]} | null} */
      const answer = await this.#call("learning", { run: name });
      if (!answer) return;
      const lines = answer.curves.map((curve, index) => ({ ...curve, name: `body ${index + 1}` }));
      this.node.hidden = lines.length === 0;
      this.#chart.show({ lines, xLabel: "steps of training", yLabel: "return" });
      this.#legend.replaceChildren(
        ...lines.map(({ name, body }, index) =>
          element("small", {}, thumbnail(fromBodyText(body), 36), keyAt(index), name),
        ),
      );
    }, this.#problem);
  }
}
