/** The MAP-Elites map and the Pareto front, for the runs that have them. */

import { latestOnly } from "../common/api.js";
import { button, element } from "../common/dom.js";
import { clamp, counted, scoreText, shortText } from "../common/format.js";
import { attempt } from "../common/messages.js";
import { thumbnail } from "../common/paint.js";
import { fromBodyText } from "../common/shape.js";
import { Chart } from "./chart.js";

/** @import {Run} from "../types.js" */
/** @import {Inspect} from "./inspector.js" */
/**
 * @typedef {{name: string, bins: number[], values: number[]}} Descriptor
 * @typedef {{mapped: Descriptor[], unmapped: string[], fitness: (number | null)[], bodies: string[], ids: number[]}} Archive
 * @typedef {{ids: number[], objectives: number[][], bodies: string[]}} Front
 */

const MAP_PIXELS = 520;
const LEAST_PICTURED = 24; // pixels to a cell of the map

/** @param {number} share */
const heat = (share) => `color-mix(in oklab, #4f46e5 ${Math.round(100 * share)}%, #eef0ff)`;

/** @type {(values: number[]) => [number, number]} */
const rangeOf = (values) => [
  values.reduce((a, b) => Math.min(a, b)),
  values.reduce((a, b) => Math.max(a, b)),
];

/**
 * Its name, between the least and the greatest value on the map.
 * @type {(descriptor: Descriptor, className: string) => HTMLElement}
 */
function axisOf({ name, values }, className) {
  const [low, high] = rangeOf(values).map((value) => element("span", {}, shortText(value)));
  return element("div", className, low, element("b", {}, name), high);
}

/** @type {(archive: Archive, run: string, inspect: Inspect) => HTMLElement[]} */
function mapParts({ mapped, unmapped, fitness, bodies, ids }, run, inspect) {
  const [columns, rows = columns.map(() => 0)] = mapped.map(({ bins }) => bins);
  const [[left, right], [bottom, top]] = [rangeOf(columns), rangeOf(rows)];
  const scores = fitness.filter((score) => score !== null);
  const [low, high] = rangeOf(scores.length ? scores : [0]);
  const side = clamp(Math.floor(MAP_PIXELS / (Math.max(right - left, top - bottom) + 1)), 4, 64);
  const cells = bodies.map((body, at) => {
    const robot = { run, body, id: ids[at] < 0 ? null : ids[at], fitness: fitness[at] };
    const cell = button("", () => inspect(robot));
    const place = mapped.map(({ name, values }) => `${name} ${shortText(values[at])}`).join(", ");
    cell.title = cell.ariaLabel = `${place}: fitness ${scoreText(fitness[at])}`;
    cell.style.gridArea = `${top - rows[at] + 1} / ${columns[at] - left + 1}`;
    cell.style.background = heat(((fitness[at] ?? low) - low) / (high - low || 1));
    if (side >= LEAST_PICTURED) cell.append(thumbnail(fromBodyText(body), Math.round(0.72 * side)));
    return cell;
  });
  const grid = element("div", "cells", ...cells);
  grid.style.gridTemplate = `repeat(${top - bottom + 1}, ${side}px) / repeat(${right - left + 1}, ${side}px)`;
  grid.style.backgroundSize = `${side}px ${side}px`;
  const map = element(
    "div",
    "map",
    grid,
    ...mapped.map((each, at) => axisOf(each, at ? "up" : "across")),
  );
  const scale = element(
    "div",
    "row note",
    `fitness ${scoreText(low)}`,
    element("i", "heat"),
    scoreText(high),
  );
  const others = unmapped.length ? `, over all values of ${unmapped.join(" and ")}` : "";
  return [
    element("header", "row", element("h2", "grow", "MAP-Elites map"), scale),
    element(
      "p",
      "note",
      `The fittest robot in each of ${counted(bodies.length, "cell")}${others}.`,
    ),
    element("div", "scrolls", map),
  ];
}

export class Elites {
  #map = element("section", { className: "card", ariaLabel: "MAP-Elites map", hidden: true });
  #front = element("section", { className: "card", ariaLabel: "Pareto front", hidden: true });
  #chart = new Chart();
  #other = element("select", { ariaLabel: "Objective" });
  #problem = element("p", "problem");
  #call = latestOnly();
  nodes = [this.#map, this.#front, this.#problem];

  /** @param {Inspect} inspect */
  constructor(inspect) {
    this.inspect = inspect;
    const header = element("header", "row", element("h2", "grow", "Pareto front"), this.#other);
    const note = element(
      "p",
      "note",
      "No robot beats one of these in every objective. Click one to see it.",
    );
    this.#front.append(header, note, this.#chart.node);
  }

  /** @param {Run} run */
  show({ name }) {
    return attempt(async () => {
      /** @type {{map: Archive | null, front: Front | null} | null} */
      const answer = await this.#call("elites", { run: name }).catch((error) => {
        this.#map.hidden = this.#front.hidden = true;
        throw error;
      });
      if (!answer) return;
      [this.#map.hidden, this.#front.hidden] = [!answer.map, !answer.front];
      if (answer.map) this.#map.replaceChildren(...mapParts(answer.map, name, this.inspect));
      if (answer.front) this.#showFront(answer.front, name);
    }, this.#problem);
  }

  /** @type {(front: Front, run: string) => void} */
  #showFront({ ids, objectives, bodies }, run) {
    const others = objectives[0]
      .slice(1)
      .map((_, at) => element("option", {}, `objective ${at + 1}`));
    if (others.length !== this.#other.length) this.#other.replaceChildren(...others);
    this.#other.hidden = others.length < 2;
    const plot = () => {
      const [x, y] = [0, this.#other.selectedIndex + 1].map((column) =>
        objectives.map((row) => row[column]),
      );
      this.#chart.show({
        dots: { name: "", x, y },
        xLabel: "objective 0 (fitness)",
        yLabel: this.#other.value,
        onDot: (at) => this.inspect({ run, id: ids[at], body: bodies[at], fitness: x[at] }),
      });
    };
    this.#other.onchange = plot;
    plot();
  }
}
