/** Charts in SVG: lines that can be read off by pointing, and dots that can be clicked. */

import { element, svg } from "../common/dom.js";
import { shortText } from "../common/format.js";

/**
 * @typedef {{name: string, x: (number | null)[], y: (number | null)[]}} Series
 * @typedef {{lines?: Series[], dots?: Series, xLabel: string, yLabel?: string, onDot?(index: number): void}} Plot
 */

const COLOURS = [
  "#4f46e5",
  "#e8710a",
  "#0f9d76",
  "#d6249f",
  "#0891b2",
  "#a16207",
  "#64748b",
  "#dc2626",
];
const MARGIN = { left: 56, right: 16, top: 10, bottom: 38 };

/** @param {number} index */
const colourAt = (index) => COLOURS[index % COLOURS.length];

/**
 * A line's mark in a legend.
 * @param {number} index
 */
export function keyAt(index) {
  const key = element("i", "key");
  key.style.background = colourAt(index);
  return key;
}

/**
 * @param {number[]} values
 * @param {number} from The pixel of the lowest.
 * @param {number} to
 * @param {number} margin The share of their span that is left free on both sides.
 */
function axis(values, from, to, margin) {
  let low = values.reduce((first, second) => Math.min(first, second));
  let high = values.reduce((first, second) => Math.max(first, second));
  const pad = high > low ? margin * (high - low) : Math.abs(high) / 10 || 1;
  [low, high] = [low - pad, high + pad];
  const rough = (high - low) / Math.max(2, Math.abs(to - from) / (to > from ? 90 : 36));
  const power = 10 ** Math.floor(Math.log10(rough));
  const neat = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
  const step = values.every(Number.isInteger) ? Math.max(1, neat) : neat;
  const first = Math.ceil(low / step);
  const count = Math.floor(high / step) - first + 1;
  return {
    ticks: Array.from({ length: count }, (_, index) => (first + index) * step || 0),
    pixelOf: (/** @type {number} */ value) => from + ((value - low) / (high - low)) * (to - from),
  };
}

/** @param {Series} series */
function pointsOf({ x, y }) {
  return x.flatMap((across, index) => {
    const up = y[index];
    return across === null || up === null ? [] : [{ across, up, index }];
  });
}

export class Chart {
  node = element("div", "chart");
  #tip = element("div", { className: "tip", hidden: true });
  /** @type {Plot} */
  #plot = { xLabel: "" };

  constructor() {
    new ResizeObserver(() => this.show(this.#plot)).observe(this.node);
  }

  /** @param {Plot} plot */
  show(plot) {
    this.#plot = plot;
    const { lines = [], dots, xLabel, yLabel = "" } = plot;
    const { clientWidth: width, clientHeight: height } = this.node;
    const all = [...lines, ...(dots ? [dots] : [])].flatMap(pointsOf);
    if (!all.length || !width)
      return this.node.replaceChildren(element("p", "note", "Nothing to plot yet."));
    const [left, right, top, bottom] = [
      MARGIN.left,
      width - MARGIN.right,
      MARGIN.top,
      height - MARGIN.bottom,
    ];
    const x = axis(
      all.map(({ across }) => across),
      left,
      right,
      dots ? 0.05 : 0,
    );
    const y = axis(
      all.map(({ up }) => up),
      bottom,
      top,
      0.06,
    );
    const picture = svg("svg", {
      width,
      height,
      role: "group",
      "aria-label": `${yLabel} against ${xLabel}`,
    });
    for (const tick of y.ticks) {
      const at = y.pixelOf(tick);
      picture.append(
        svg("line", { x1: left, x2: right, y1: at, y2: at }),
        svg("text", { x: left - 6, y: at + 4, "text-anchor": "end" }, shortText(tick)),
      );
    }
    for (const tick of x.ticks) {
      picture.append(svg("text", { x: x.pixelOf(tick), y: bottom + 16 }, shortText(tick)));
    }
    picture.append(
      svg("line", { x1: left, x2: right, y1: bottom, y2: bottom, class: "base" }),
      svg("text", { x: (left + right) / 2, y: height - 4 }, xLabel),
      svg("text", { transform: `translate(10 ${(top + bottom) / 2}) rotate(-90)` }, yLabel),
    );
    lines.forEach((series, index) => {
      const points = pointsOf(series).map(({ across, up }) => [x.pixelOf(across), y.pixelOf(up)]);
      const [cx, cy] = points.at(-1) ?? [-9, -9];
      picture.append(
        svg("polyline", { points: points.join(" "), stroke: colourAt(index) }),
        svg("circle", { cx, cy, r: 3, fill: colourAt(index) }),
      );
    });
    for (const { across, up, index } of dots ? pointsOf(dots) : []) {
      const label = `${xLabel} ${shortText(across)}, ${yLabel} ${shortText(up)}`;
      const place = { cx: x.pixelOf(across), cy: y.pixelOf(up), r: 6 };
      const dot = svg(
        "circle",
        { ...place, class: "dot", role: "button", tabindex: 0 },
        svg("title", {}, label),
      );
      dot.onclick = () => plot.onDot?.(index);
      dot.onkeyup = ({ key }) => key === " " && plot.onDot?.(index);
      picture.append(dot);
    }
    picture.onpointermove = (event) => this.#readOff(event.clientX, x.pixelOf);
    picture.onpointerleave = () => {
      this.#tip.hidden = true;
    };
    this.node.replaceChildren(picture, this.#tip);
  }

  /** @type {(clientX: number, pixelOf: (value: number) => number) => void} */
  #readOff(clientX, pixelOf) {
    const { lines = [], xLabel } = this.#plot;
    const pixel = clientX - this.node.getBoundingClientRect().left;
    const rows = lines.flatMap((series) => {
      const point = pointsOf(series).findLast(({ across }) => pixelOf(across) <= pixel + 2);
      const text = point && `${shortText(point.up)} at ${shortText(point.across)} ${xLabel}`;
      return text ? [element("div", {}, lines.length > 1 ? `${series.name}: ${text}` : text)] : [];
    });
    this.#tip.replaceChildren(...rows);
    this.#tip.hidden = rows.length === 0;
  }
}
