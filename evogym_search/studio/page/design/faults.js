/** What is wrong with a drawing, and on which cells. */

import { countText } from "../common/format.js";
import {
  cellAt,
  eachCell,
  holds,
  indexOf,
  intersection,
  isRobot,
  trimmed,
  voxelCount,
} from "../common/shape.js";
import {
  CODE,
  CUT_RIGHT,
  CUT_UP,
  FIXED,
  isActuator,
  MOST_BODY_SIDE,
  MOST_VOXELS,
} from "../common/voxels.js";
import { withAdded, withObject } from "./drawing.js";
import { split } from "./edits.js";
import { cellsIn, pieces } from "./pieces.js";

/** @import {Drawing, Patch, Shape} from "../types.js" */
/**
 * @typedef {object} Fault
 * @property {string} text
 * @property {Patch[]} marks Their cells that are not empty are at fault.
 * @property {boolean} [isWarning] If so, the drawing still runs here.
 * @property {{label: string, apply(drawing: Drawing): Drawing}} [remedy]
 */

const MOST_SPLIT = 200; // pieces

/**
 * Those cells of an object, within a rectangle, that pass a test. Null if none does.
 * @param {Shape} shape
 * @param {(x: number, y: number, cell: number) => unknown} test
 * @param {import("../types.js").Rect} [rect]
 * @returns {Patch | null}
 */
function marked(shape, test, { x, y, width, height } = shape) {
  const marks = { x, y, width, height, cells: new Uint8Array(width * height) };
  let isAny = false;
  /** @type {(column: number, row: number, cell: number) => void} */
  const mark = (column, row, cell) => {
    if (!test(column, row, cell)) return;
    marks.cells[indexOf(marks, column, row)] = 1;
    isAny = true;
  };
  eachCell(shape, mark, marks);
  return isAny ? marks : null;
}

/** @type {(shape: Shape, index: number) => Generator<Fault>} */
function* inPieces(shape, index) {
  const count = pieces(shape).length;
  if (count < 2) return;
  const strays = { ...shape, cells: cellsIn(shape, pieces(shape).slice(1).flat()) };
  const apply = (/** @type {Drawing} */ drawing) => {
    const [kept, ...others] = split(drawing.objects[index]);
    return withAdded(withObject(drawing, index, kept), others);
  };
  const advice = isRobot(shape)
    ? ". Join them side to side."
    : ". EvoGym would leave out some of its cells.";
  yield {
    text: `“${shape.name}” is in ${count} pieces${advice}`,
    marks: [strays],
    isWarning: !isRobot(shape),
    remedy: count <= MOST_SPLIT ? { label: "Split into objects", apply } : undefined,
  };
}

/**
 * Of the four links round a corner, only the upper is cut. EvoGym splits that corner; we do not.
 * @type {(shape: Shape) => Generator<Fault>}
 */
function* slit(shape) {
  if (!shape.cells.some((cell) => cell & CUT_RIGHT)) return;
  /** @type {(x: number, y: number, cuts: number) => unknown} */
  const isLinked = (x, y, cuts) => cellAt(shape, x, y) && !(cellAt(shape, x, y) & cuts);
  const marks = marked(
    shape,
    (x, y, cell) =>
      cell & CUT_RIGHT && isLinked(x, y - 1, CUT_RIGHT | CUT_UP) && isLinked(x + 1, y - 1, CUT_UP),
  );
  if (!marks) return;
  const text = `“${shape.name}” has a cut from above that moves otherwise in EvoGym. Join it.`;
  yield { text, marks: [marks], isWarning: true };
}

/** @type {(robot: Shape, driven: Shape[]) => Generator<Fault>} */
function* ofRobot(robot, driven) {
  const name = `“${robot.name}”`;
  if (driven.length === 0) {
    yield { text: `${name} has no actuator, so it cannot move.`, marks: [robot] };
  } else if (driven.indexOf(robot) > 0) {
    const text = `${name} has actuators too, and a run takes one robot.`;
    yield { text, marks: [robot] };
  }
  if (Math.max(robot.width, robot.height) > MOST_BODY_SIDE) {
    yield { text: `${name} is over ${MOST_BODY_SIDE} cells across.`, marks: [robot] };
  }
  const pins = marked(robot, (_x, _y, cell) => (cell & CODE) === FIXED);
  if (pins)
    yield { text: `${name} has fixed cells, which pin it.`, marks: [pins], isWarning: true };
}

/** @type {(first: Shape, second: Shape) => Generator<Fault>} */
function* between(first, second) {
  const shared = intersection(first, second);
  if (!shared) return;
  const names = `“${first.name}” and “${second.name}”`;
  const overlap = marked(first, (x, y) => cellAt(second, x, y), shared);
  if (overlap) return yield { text: `${names} overlap.`, marks: [overlap] };
  const [ofFirst, ofSecond] = [first, second].map((shape) => marked(shape, () => true, shared));
  const [robot, covered] = holds(first, isActuator) ? [first, ofSecond] : [second, ofFirst];
  if (holds(robot, isActuator) && covered) {
    const text = `The rectangle around “${robot.name}” must be clear of other objects.`;
    const apply = (/** @type {Drawing} */ drawing) =>
      withObject(drawing, drawing.objects.indexOf(robot), trimmed(robot));
    const hasBorders = trimmed(robot).cells.length < robot.cells.length;
    yield { text, marks: [covered], remedy: hasBorders ? { label: "Trim it", apply } : undefined };
  } else if (ofFirst && ofSecond) {
    const text = `${names} reach into each other's rectangles, which EvoGym refuses.`;
    yield { text, marks: [ofFirst, ofSecond], isWarning: true };
  }
}

/** @type {(objects: Shape[]) => Generator<Fault>} */
function* search(objects) {
  const driven = objects.filter((shape) => holds(shape, isActuator));
  for (const [index, shape] of objects.entries()) {
    if (!shape.width) continue;
    yield* inPieces(shape, index);
    yield* slit(shape);
    if (driven.length ? driven.includes(shape) : shape.robot) yield* ofRobot(shape, driven);
    for (let other = 0; other < index; other++) {
      if (intersection(objects[other], shape)) yield* between(objects[other], shape);
    }
  }
  if (objects.reduce((sum, shape) => sum + voxelCount(shape), 0) > MOST_VOXELS) {
    yield { text: `A world has at most ${countText(MOST_VOXELS)} voxels.`, marks: [] };
  }
}

/** @type {{objects: Shape[], faults: Fault[]}} */
let latest = { objects: [], faults: [] };

/** @param {Drawing} drawing */
export function faultsOf({ objects }) {
  if (latest.objects !== objects) latest = { objects, faults: [...search(objects)] };
  return latest.faults;
}
