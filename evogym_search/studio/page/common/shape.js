/** Objects on the grid. A change gives a new one, so undo and caches need only keep the old. */

import { fromBase64, toBase64 } from "./api.js";
import { CODE, CUT_RIGHT, CUT_UP, EMPTY, isActuator } from "./voxels.js";

/** @import {Patch, Rect, Shape, ShapeMessage} from "../types.js" */

/**
 * @param {string} name
 * @returns {Shape}
 */
export function emptyShape(name, robot = false) {
  return { name, robot, x: 0, y: 0, width: 0, height: 0, cells: new Uint8Array() };
}

/** @type {(message: ShapeMessage) => Shape} */
export const fromMessage = (message) => ({ ...message, cells: fromBase64(message.cells) });

/** @type {(shape: Shape) => ShapeMessage} */
export const toMessage = (shape) => ({ ...shape, cells: toBase64(shape.cells) });

/**
 * @param {string} body As "|033|124|", from the top.
 * @returns {Shape}
 */
export function fromBodyText(body) {
  const rows = body.split("|").slice(1, -1).reverse();
  const cells = Uint8Array.from(rows.join(""), Number);
  return { ...emptyShape("robot", true), width: rows[0].length, height: rows.length, cells };
}

/**
 * Works a value out once for each array of cells. It must not depend on where they stand.
 * @template Value
 * @param {(patch: Patch) => Value} measure
 */
export function cached(measure) {
  /** @type {WeakMap<Uint8Array, Value>} */
  const known = new WeakMap();
  return (/** @type {Patch} */ patch) => {
    if (!known.has(patch.cells)) known.set(patch.cells, measure(patch));
    return /** @type {Value} */ (known.get(patch.cells));
  };
}

/** How many cells have each code. */
export const census = cached(({ cells }) => {
  const counts = new Uint32Array(CODE + 1);
  for (let at = 0; at < cells.length; at++) counts[cells[at] & CODE]++;
  return counts;
});

/** @param {Patch} patch */
export const voxelCount = (patch) => patch.cells.length - census(patch)[EMPTY];

/** @type {(patch: Patch, test: (code: number) => boolean) => boolean} */
export const holds = (patch, test) => census(patch).some((count, code) => count > 0 && test(code));

/** @param {Shape} shape */
export const isRobot = (shape) => shape.robot || holds(shape, isActuator);

/** @type {(rect: Rect, x: number, y: number) => boolean} */
export const covers = (rect, x, y) =>
  x >= rect.x && x < rect.x + rect.width && y >= rect.y && y < rect.y + rect.height;

/** @type {(rect: Rect, x: number, y: number) => number} */
export const indexOf = (rect, x, y) => (y - rect.y) * rect.width + x - rect.x;

/** @type {(patch: Patch, x: number, y: number) => number} */
export const cellAt = (patch, x, y) =>
  covers(patch, x, y) ? patch.cells[indexOf(patch, x, y)] : EMPTY;

/** @type {(first: Rect, second: Rect) => Rect | null} */
export function intersection(first, second) {
  const [x, y] = [Math.max(first.x, second.x), Math.max(first.y, second.y)];
  const width = Math.min(first.x + first.width, second.x + second.width) - x;
  const height = Math.min(first.y + first.height, second.y + second.height) - y;
  return width > 0 && height > 0 ? { x, y, width, height } : null;
}

/** @type {(rects: Rect[]) => Rect} */
export function around(rects) {
  let [x, y, right, top] = [Infinity, Infinity, -Infinity, -Infinity];
  for (const rect of rects.filter(({ width }) => width > 0)) {
    [x, y] = [Math.min(x, rect.x), Math.min(y, rect.y)];
    [right, top] = [Math.max(right, rect.x + rect.width), Math.max(top, rect.y + rect.height)];
  }
  return x < right
    ? { x, y, width: right - x, height: top - y }
    : { x: 0, y: 0, width: 0, height: 0 };
}

/**
 * Visits the cells that are not empty.
 * @param {Patch} patch
 * @param {(x: number, y: number, cell: number) => void} visit
 * @param {Rect} [within]
 */
export function eachCell(patch, visit, within = patch) {
  const rect = intersection(patch, within);
  if (!rect) return;
  for (let y = rect.y; y < rect.y + rect.height; y++) {
    for (let x = rect.x, at = indexOf(patch, x, y); x < rect.x + rect.width; x++, at++) {
      if (patch.cells[at]) visit(x, y, patch.cells[at]);
    }
  }
}

/**
 * A copy, on another rectangle.
 * @type {(shape: Shape, rect: Rect) => Shape}
 */
export function reframed(shape, { x, y, width, height }) {
  const copy = { ...shape, x, y, width, height, cells: new Uint8Array(width * height) };
  const shared = intersection(shape, copy);
  for (let row = 0; shared && row < shared.height; row++) {
    const start = indexOf(shape, shared.x, shared.y + row);
    const cells = shape.cells.subarray(start, start + shared.width);
    copy.cells.set(cells, indexOf(copy, shared.x, shared.y + row));
  }
  return copy;
}

/**
 * Without empty borders, and without cuts toward cells that are gone.
 * @param {Shape} shape
 */
export function trimmed(shape) {
  let [left, right, bottom, top] = [Infinity, -Infinity, Infinity, -Infinity];
  eachCell(shape, (x, y) => {
    left = Math.min(left, x);
    right = Math.max(right, x);
    bottom = Math.min(bottom, y);
    top = y;
  });
  const rect = { x: left, y: bottom, width: right - left + 1, height: top - bottom + 1 };
  const copy = reframed(shape, around([rect]));
  eachCell(copy, (x, y, cell) => {
    if (cell <= CODE) return;
    const gone = (cellAt(copy, x + 1, y) ? 0 : CUT_RIGHT) | (cellAt(copy, x, y + 1) ? 0 : CUT_UP);
    copy.cells[indexOf(copy, x, y)] = cell & ~gone;
  });
  return copy;
}
