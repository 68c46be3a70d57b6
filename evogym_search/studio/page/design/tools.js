/** What each tool does with a pointer. */

import { tell } from "../common/messages.js";
import { around, cellAt, covers, intersection } from "../common/shape.js";
import { EMPTY } from "../common/voxels.js";
import { cellRect, gridOf, isEditable, objectAt, withEach, withObject } from "./drawing.js";
import { flagOf, merged, painted, withCut } from "./edits.js";

/** @import {Drawing, Pair, Rect} from "../types.js" */
/** @import {Gesture} from "../common/viewport.js" */
/** @import {Editor} from "./editor.js" */
/** @typedef {(editor: Editor, place: Pair, erases: boolean) => Gesture | null} Press */

/** @type {(place: Pair) => Pair} */
export const cellOf = ([x, y]) => [Math.floor(x), Math.floor(y)];

/** @type {(first: Pair, second: Pair) => Rect} */
const spanning = (first, second) => around([first, second].map(cellOf).map(cellRect));

/**
 * Places from one to the other, so that a quick stroke leaves no gaps.
 * @type {(from: Pair, to: Pair) => Pair[]}
 */
function along([x, y], [toX, toY]) {
  const count = Math.ceil(4 * Math.hypot(toX - x, toY - y)) || 1;
  return Array.from({ length: count }, (_, index) => {
    const share = (index + 1) / count;
    return [x + (toX - x) * share, y + (toY - y) * share];
  });
}

/**
 * The cells of a stroke. Each shares a side with the last, since corners hold nothing together.
 * @type {(from: Pair, to: Pair) => Rect[]}
 */
function trail(from, to) {
  let [x, y] = cellOf(from);
  const cells = [cellRect([x, y])];
  for (const [nextX, nextY] of along(from, to).map(cellOf)) {
    if (nextX !== x) cells.push(cellRect([nextX, y]));
    if (nextY !== y) cells.push(cellRect([nextX, nextY]));
    [x, y] = [nextX, nextY];
  }
  return cells;
}

/** @type {(editor: Editor, rects: Rect[], erases: boolean) => Drawing} */
function brushed({ store: { drawing, active }, material }, rects, erases) {
  const inside = rects.flatMap((rect) => intersection(rect, gridOf(drawing)) ?? []);
  const reach = around(inside);
  if (!erases)
    return withObject(drawing, active, painted(drawing.objects[active], inside, material));
  return withEach(drawing, (shape) =>
    isEditable(shape) && intersection(shape, reach) ? painted(shape, inside, EMPTY) : shape,
  );
}

/** @param {Editor} editor */
function mayDraw({ store }) {
  const shape = store.drawing.objects[store.active];
  if (isEditable(shape)) return true;
  tell(
    `“${shape.name}” is ${shape.locked ? "locked" : "hidden"}. Choose another object to draw in.`,
  );
  return false;
}

/**
 * One undo step, made of a change for each stretch that the pointer covers.
 * @type {(editor: Editor, start: Pair, change: (from: Pair, to: Pair) => Drawing) => Gesture}
 */
function stroke({ store }, start, change) {
  let last = start;
  /** @type {Gesture} */
  const gesture = {
    move(place) {
      store.change(change(last, place), { gesture });
      last = place;
    },
    cancel: () => store.takeBack(gesture),
  };
  gesture.move(start);
  return gesture;
}

/** @type {(editor: Editor, start: Pair, finish: (rect: Rect) => void) => Gesture} */
function banding(editor, start, finish) {
  editor.update({ band: spanning(start, start) });
  return {
    move: (place) => editor.update({ band: spanning(start, place) }),
    end() {
      if (editor.band) finish(editor.band);
      editor.update({ band: null });
    },
    cancel: () => editor.update({ band: null }),
  };
}

/** @type {Press} */
function draw(editor, start, erases) {
  if (!erases && !mayDraw(editor)) return null;
  return stroke(editor, start, (from, to) => brushed(editor, trail(from, to), erases));
}

/** @type {Press} */
function fill(editor, start, erases) {
  if (!erases && !mayDraw(editor)) return null;
  return banding(editor, start, (rect) => editor.store.change(brushed(editor, [rect], erases)));
}

/** @type {Press} */
function select(editor, start) {
  const [{ store }, cell] = [editor, cellOf(start)];
  const selected = editor.selected;
  if (!selected || !covers(selected, ...cell)) {
    const index = objectAt(store.drawing, cell);
    if (index < 0) return banding(editor, start, (rect) => editor.select(rect, null));
    store.activate(index);
    editor.select(store.drawing.objects[index], index);
  }
  const [right, up] = editor.selection?.shift ?? [0, 0];
  /** @type {Gesture} */
  const gesture = {
    move(place) {
      const [x, y] = cellOf(place);
      editor.moveSelection([right + x - cell[0], up + y - cell[1]], gesture);
    },
    cancel: () => store.takeBack(gesture),
  };
  return gesture;
}

/** @type {Press} */
const selectPart = (editor, start) => banding(editor, start, (rect) => editor.select(rect, null));

/**
 * The two cells on either side of the nearest edge, if both can be edited.
 * @param {Drawing} drawing
 * @param {Pair} place
 * @param {number} [least] How far from a corner, toward that edge's middle, the place must be.
 */
export function linkAt(drawing, place, least = 0) {
  const first = cellOf(place);
  const [right, up] = [place[0] - first[0] - 0.5, place[1] - first[1] - 0.5];
  const lead = Math.abs(right) - Math.abs(up);
  /** @type {Pair} */
  const second =
    lead > 0 ? [first[0] + Math.sign(right), first[1]] : [first[0], first[1] + (up < 0 ? -1 : 1)];
  const [owner, other] = [objectAt(drawing, first), objectAt(drawing, second)];
  if (owner < 0 || other < 0 || Math.abs(lead) < least) return null;
  const [x, y, flag] = flagOf(first, second);
  const isCut = owner !== other || Boolean(cellAt(drawing.objects[owner], x, y) & flag);
  return { first, second, owner, other, isCut };
}

/**
 * Joining two objects makes them one.
 * @type {(drawing: Drawing, place: Pair, cuts: boolean, least: number) => Drawing}
 */
function relinked(drawing, place, cuts, least) {
  const link = linkAt(drawing, place, least);
  if (!link || link.isCut === cuts) return drawing;
  const [kept, gone] = [Math.min(link.owner, link.other), Math.max(link.owner, link.other)];
  const { objects } = drawing;
  const whole = kept === gone ? objects[kept] : merged(objects[kept], objects[gone]);
  const changed = objects.with(kept, withCut(whole, link.first, link.second, cuts));
  return { ...drawing, objects: kept === gone ? changed : changed.toSpliced(gone, 1) };
}

/** @type {Press} */
function links(editor, start) {
  const cuts = !linkAt(editor.store.drawing, start)?.isCut;
  return stroke(editor, start, (from, to) =>
    along(from, to).reduce(
      // A drag along an edge passes corners, where it must not catch the edges across it.
      (drawing, place) => relinked(drawing, place, cuts, to === start ? 0 : 0.25),
      editor.store.drawing,
    ),
  );
}

/** @type {(marker: "spawn" | "target") => Press} */
const placing = (marker) => (editor, start, erases) =>
  stroke(editor, start, (_, place) => {
    const { drawing } = editor.store;
    const cell = erases ? null : cellOf(place);
    const isNew = String(cell) !== String(drawing[marker]);
    return isNew && (!cell || covers(gridOf(drawing), ...cell))
      ? { ...drawing, [marker]: cell }
      : drawing;
  });

/**
 * `other` is what it does with Shift.
 * @type {{id: import("../common/icons.js").IconName, name: string, key: string, hint: string, press: Press, other?: Press}[]}
 */
export const TOOLS = [
  {
    id: "draw",
    name: "Draw",
    key: "B",
    press: draw,
    hint: "Drag to draw. The right button erases.",
  },
  {
    id: "fill",
    name: "Fill",
    key: "F",
    press: fill,
    hint: "Drag out a rectangle to fill. The right button empties it.",
  },
  {
    id: "erase",
    name: "Erase",
    key: "E",
    press: (editor, start) => draw(editor, start, true),
    hint: "Drag to erase, from every object that is not locked or hidden.",
  },
  {
    id: "select",
    name: "Select",
    key: "V",
    press: select,
    other: selectPart,
    hint: "Drag an object to move it. Drag from an empty cell, or with Shift, to select some cells.",
  },
  {
    id: "links",
    name: "Links",
    key: "L",
    press: links,
    hint: "Click the edge between two cells to cut their link, or to join them.",
  },
  {
    id: "spawn",
    name: "Spawn",
    key: "S",
    press: placing("spawn"),
    hint: "Click where the lower left of an evolved body starts. A drawn robot starts where it is.",
  },
  {
    id: "target",
    name: "Target",
    key: "T",
    press: placing("target"),
    hint: "Click to place a flag. Try shows how far from it the robot is.",
  },
  {
    id: "pan",
    name: "Pan",
    key: "H",
    press: () => null,
    hint: "Drag to pan. Scroll or pinch to zoom.",
  },
];
