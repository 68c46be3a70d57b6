/** A whole drawing: its objects, its grid and its markers. */

import * as shapes from "../common/shape.js";
import { MOST_WORLD_SIDE } from "../common/voxels.js";

/** @import {Drawing, DrawingMessage, Pair, Rect, Shape} from "../types.js" */

const LEAST_ROOM = [24, 14];
const HEADROOM = 7; // cells over an opened world

/** @returns {Drawing} */
export function blankDrawing() {
  return {
    objects: [shapes.emptyShape("ground"), shapes.emptyShape("robot", true)],
    size: [40, 20],
    room: [40, 20],
    spawn: null,
    target: null,
    direction: "right",
    mirror: false,
    task: "Walker-v0",
    steps: null,
    unread: null,
  };
}

/** @type {(drawing: Drawing) => DrawingMessage} */
export const toMessage = (drawing) => ({
  ...drawing,
  objects: drawing.objects.map(shapes.toMessage),
});

/**
 * The least grid that holds its cells and markers.
 * @param {Drawing} drawing
 * @returns {Pair}
 */
export function extent({ objects, spawn, target }) {
  const markers = [spawn, target].flatMap((cell) => (cell ? [cellRect(cell)] : []));
  const { x, y, width, height } = shapes.around([...objects, ...markers]);
  return [x + width, y + height];
}

/** @type {(cell: Pair) => Rect} */
export const cellRect = ([x, y]) => ({ x, y, width: 1, height: 1 });

/** @type {(drawing: Drawing) => Rect} */
export const gridOf = ({ room }) => ({ x: 0, y: 0, width: room[0], height: room[1] });

/** @type {(first: number[], second: number[]) => Pair} */
export const larger = (first, second) => [
  Math.max(first[0], second[0]),
  Math.max(first[1], second[1]),
];

/**
 * With room to draw in, and an object for the robot if it has none.
 * @param {DrawingMessage} message
 * @returns {Drawing}
 */
export function fromMessage(message) {
  const objects = message.objects.map(shapes.fromMessage);
  if (message.room) return { ...message, objects, room: message.room };
  if (!objects.some(shapes.isRobot)) {
    objects.push(shapes.emptyShape(freeName(objects, "robot"), true));
  }
  const drawing = { ...message, objects, room: larger(message.size, LEAST_ROOM) };
  const [width, height] = extent(drawing);
  const roomy = [width, Math.min(height + HEADROOM, MOST_WORLD_SIDE)];
  return { ...drawing, room: larger(drawing.room, roomy) };
}

/**
 * The wish, or else the wish with a number.
 * @type {(objects: Shape[], wish: string) => string}
 */
export function freeName(objects, wish) {
  const taken = new Set(objects.map(({ name }) => name));
  let name = wish;
  for (let number = 2; taken.has(name); number++) name = `${wish.replace(/_\d+$/, "")}_${number}`;
  return name;
}

/**
 * The same drawing if no object changes.
 * @type {(drawing: Drawing, change: (shape: Shape, index: number) => Shape) => Drawing}
 */
export function withEach(drawing, change) {
  const objects = drawing.objects.map(change);
  return objects.every((shape, at) => shape === drawing.objects[at])
    ? drawing
    : { ...drawing, objects };
}

/** @type {(drawing: Drawing, index: number, shape: Shape) => Drawing} */
export const withObject = (drawing, index, shape) =>
  withEach(drawing, (old, at) => (at === index ? shape : old));

/**
 * Each gets a name of its own.
 * @type {(drawing: Drawing, added: Shape[]) => Drawing}
 */
export function withAdded(drawing, added) {
  const objects = [...drawing.objects];
  for (const shape of added) objects.push({ ...shape, name: freeName(objects, shape.name) });
  return { ...drawing, objects };
}

/**
 * In place of its robot, or else at the spawn, or else standing near the left end.
 * @type {(drawing: Drawing, robot: Shape) => Drawing}
 */
export function withRobot(drawing, robot) {
  const old = drawing.objects.find(shapes.isRobot);
  const others = drawing.objects.filter((shape) => shape !== old);
  let [x, y] = old?.width ? [old.x, old.y] : (drawing.spawn ?? [1, 0]);
  const isBlocked = (/** @type {Shape} */ shape) => {
    const shared = shapes.intersection(shape, { ...robot, x, y });
    return shared && shapes.voxelCount(shapes.reframed(shape, shared)) > 0;
  };
  while (others.some(isBlocked)) y++;
  const placed = { ...robot, x, y, name: old?.name ?? robot.name };
  return withAdded({ ...drawing, objects: others }, [placed]);
}

/** @param {Shape} shape */
export const isEditable = (shape) => !shape.hidden && !shape.locked;

/**
 * The uppermost object that can be edited there, or -1.
 * @type {(drawing: Drawing, cell: Pair) => number}
 */
export const objectAt = ({ objects }, [x, y]) =>
  objects.findLastIndex((shape) => isEditable(shape) && shapes.cellAt(shape, x, y));
