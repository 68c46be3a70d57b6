/** Changes to one object. */

import {
  around,
  cellAt,
  eachCell,
  indexOf,
  intersection,
  reframed,
  trimmed,
} from "../common/shape.js";
import { CODE, CUT_RIGHT, CUT_UP, EMPTY, HORIZONTAL, SLOPES, VERTICAL } from "../common/voxels.js";
import { cellsIn, pieces } from "./pieces.js";

/** @import {Pair, Rect, Shape} from "../types.js" */

/**
 * The same object if nothing changes. The code EMPTY erases.
 * @type {(shape: Shape, rects: Rect[], code: number) => Shape}
 */
export function painted(shape, rects, code) {
  const copy = reframed(shape, code === EMPTY ? shape : around([shape, ...rects]));
  let isChanged = false;
  for (const rect of rects.flatMap((each) => intersection(each, copy) ?? [])) {
    for (let y = rect.y; y < rect.y + rect.height; y++) {
      const start = indexOf(copy, rect.x, y);
      for (let at = start; at < start + rect.width; at++) {
        isChanged ||= (copy.cells[at] & CODE) !== code;
        copy.cells[at] = code === EMPTY ? EMPTY : (copy.cells[at] & ~CODE) | code;
      }
    }
  }
  if (!isChanged) return shape;
  return code === EMPTY ? trimmed(copy) : copy;
}

/**
 * With the cells of `upper` laid over its own.
 * @type {(shape: Shape, upper: Shape) => Shape}
 */
export function overlaid(shape, upper) {
  const both = reframed(shape, around([shape, upper]));
  eachCell(upper, (x, y, cell) => {
    both.cells[indexOf(both, x, y)] = cell;
  });
  return trimmed(both);
}

/**
 * With those of its cells that lie in the rectangle moved.
 * @type {(shape: Shape, rect: Rect, shift: Pair) => Shape}
 */
export function shifted(shape, rect, [right, up]) {
  const shared = intersection(shape, rect);
  const rest = painted(shape, [rect], EMPTY);
  if (!shared || rest === shape || !(right || up)) return shape;
  const keepsBorders = !rest.width && shape.x + right >= 0 && shape.y + up >= 0;
  const lifted = keepsBorders ? shape : trimmed(reframed(shape, shared));
  const moved = { ...lifted, x: lifted.x + right, y: lifted.y + up };
  return rest.width ? overlaid(rest, moved) : moved;
}

/**
 * The cell that holds the flag of the link between two neighbours, and the flag.
 * @type {(first: Pair, second: Pair) => [number, number, number]}
 */
export function flagOf(first, second) {
  const flag = first[0] === second[0] ? CUT_UP : CUT_RIGHT;
  return [Math.min(first[0], second[0]), Math.min(first[1], second[1]), flag];
}

/** @type {(shape: Shape, first: Pair, second: Pair, isCut: boolean) => Shape} */
export function withCut(shape, first, second, isCut) {
  const [x, y, flag] = flagOf(first, second);
  if (Boolean(cellAt(shape, x, y) & flag) === isCut) return shape;
  const copy = reframed(shape, shape);
  copy.cells[indexOf(copy, x, y)] ^= flag;
  return copy;
}

/**
 * One object from two, with every link between them cut.
 * @type {(shape: Shape, other: Shape) => Shape}
 */
export function merged(shape, other) {
  const both = overlaid(shape, other);
  eachCell(both, (x, y) => {
    /** @type {(right: number, up: number) => boolean} */
    const isBorder = (right, up) =>
      cellAt(both, x + right, y + up) > 0 &&
      !cellAt(other, x, y) !== !cellAt(other, x + right, y + up);
    both.cells[indexOf(both, x, y)] |=
      (isBorder(1, 0) ? CUT_RIGHT : 0) | (isBorder(0, 1) ? CUT_UP : 0);
  });
  return { ...both, robot: shape.robot || other.robot };
}

/**
 * An object for each piece, the largest first. All have its name.
 * @param {Shape} shape
 */
export function split(shape) {
  return pieces(shape).map((piece, index) =>
    trimmed({ ...shape, cells: cellsIn(shape, piece), robot: shape.robot && index === 0 }),
  );
}

/**
 * @param {Shape} shape
 * @param {Pair} size
 * @param {(column: number, row: number) => Pair} newPlace From its lower left, which stays put.
 * @param {(code: number) => number} newCode
 * @returns {Shape}
 */
function transformed(shape, [width, height], newPlace, newCode) {
  const cells = new Uint8Array(width * height);
  /** @type {(column: number, row: number, bits: number) => void} */
  const add = (column, row, bits) => {
    cells[row * width + column] |= bits;
  };
  eachCell({ ...shape, x: 0, y: 0 }, (column, row, cell) => {
    const place = newPlace(column, row);
    add(...place, newCode(cell & CODE));
    if (cell & CUT_RIGHT) add(...flagOf(place, newPlace(column + 1, row)));
    if (cell & CUT_UP) add(...flagOf(place, newPlace(column, row + 1)));
  });
  return { ...shape, width, height, cells };
}

/**
 * Left to right.
 * @param {Shape} shape
 */
export function mirrored(shape) {
  const { width, height } = shape;
  const twin = (/** @type {number} */ code) => SLOPES.get(code)?.mirrored ?? code;
  return transformed(shape, [width, height], (column, row) => [width - 1 - column, row], twin);
}

/**
 * A quarter turn clockwise. Actuators turn with it, so horizontal and vertical ones swap.
 * @param {Shape} shape
 */
export function rotated(shape) {
  const { width, height } = shape;
  const turned = (/** @type {number} */ code) =>
    code === HORIZONTAL || code === VERTICAL ? HORIZONTAL + VERTICAL - code : code;
  return transformed(shape, [height, width], (column, row) => [row, width - 1 - column], turned);
}

/**
 * Top to bottom.
 * @param {Shape} shape
 */
export const flipped = (shape) => mirrored(rotated(rotated(shape)));
