/** An episode as the server sends it, and how one of its frames is painted. */

import { fromBase64 } from "../common/api.js";
import { paintFloor, paintGrid, paintShape, stroke } from "../common/paint.js";
import { fromMessage } from "../common/shape.js";
import { colourOf, HORIZONTAL, INK, isActuator, VERTICAL } from "../common/voxels.js";

/** @import {Pair, ShapeMessage} from "../types.js" */
/** @import {Sheet} from "../common/paint.js" */
/**
 * The last four are base64, with an entry or four for each cell that moves.
 * @typedef {object} Scene
 * @property {number} length The most steps.
 * @property {number} stepSeconds
 * @property {boolean} hasReward
 * @property {ShapeMessage[]} scenery What never moves.
 * @property {number} pointCount
 * @property {number[]} robotPoints
 * @property {string} corners
 * @property {string} codes
 * @property {string} roles
 * @property {string} outerSides
 *
 * @typedef {{step: number, reward: number | null, points: Float32Array}} Frame
 */

export class Clip {
  /** @type {Frame[]} */
  frames = [];
  /** Why the episode ended. */
  status = "running";

  /** @param {Scene} scene */
  constructor(scene) {
    this.scene = scene;
    this.scenery = scene.scenery.map(fromMessage);
    this.corners = new Int32Array(fromBase64(scene.corners).buffer);
    this.codes = fromBase64(scene.codes);
    this.roles = fromBase64(scene.roles);
    this.outerSides = fromBase64(scene.outerSides);
  }

  /** @param {{steps: number[], rewards: (number | null)[], points: string, status: string}} part */
  add({ steps, rewards, points, status }) {
    const [all, size] = [new Float32Array(fromBase64(points).buffer), 2 * this.scene.pointCount];
    steps.forEach((step, at) => {
      this.frames.push({
        step,
        reward: rewards[at],
        points: all.subarray(at * size, (at + 1) * size),
      });
    });
    this.status = status;
  }

  get lastStep() {
    return this.frames.at(-1)?.step ?? 0;
  }

  /** @param {number} step */
  frameAt(step) {
    const stride = this.frames[1]?.step ?? 1;
    return this.frames[step >= this.lastStep ? this.frames.length - 1 : Math.floor(step / stride)];
  }

  /**
   * The robot's centre, and its larger side.
   * @param {Frame} frame
   */
  robotIn({ points }) {
    const { robotPoints } = this.scene;
    const axes = [0, 1].map((axis) => robotPoints.map((point) => points[2 * point + axis]));
    const [x, y] = axes.map((values) => values.reduce((sum, each) => sum + each) / values.length);
    const size = Math.max(...axes.map((values) => Math.max(...values) - Math.min(...values)));
    return { centre: /** @type {Pair} */ ([x, y]), size };
  }

  /** @type {(sheet: Sheet, frame: Frame) => void} */
  paint(sheet, { points }) {
    const { context, visible } = sheet;
    paintFloor(sheet);
    for (const shape of this.scenery) paintShape(sheet, shape);
    paintGrid(sheet, { ...visible, y: 0, height: visible.y + visible.height });
    const [outline, seams] = [new Path2D(), new Path2D()];
    this.codes.forEach((code, cell) => {
      const corners = Array.from(this.corners.subarray(4 * cell, 4 * cell + 4), (point) => [
        points[2 * point],
        points[2 * point + 1],
      ]);
      const [x, y] = corners[0];
      if (Math.abs(x - visible.x - visible.width / 2) > visible.width / 2 + 2) return;
      if (Math.abs(y - visible.y - visible.height / 2) > visible.height / 2 + 2) return;
      context.beginPath();
      corners.forEach(([fromX, fromY], side) => {
        const [toX, toY] = corners[(side + 1) % 4];
        const path = this.outerSides[4 * cell + side] ? outline : seams;
        context.lineTo(fromX, fromY);
        path.moveTo(fromX, fromY);
        path.lineTo(toX, toY);
      });
      context.fillStyle = colourOf(code, this.roles[cell]);
      context.fill();
      if (!isActuator(code)) return;
      context.fillStyle = strainShade(code, corners);
      context.fill();
    });
    context.lineCap = "round";
    stroke(sheet, seams, `${INK}28`, 1);
    stroke(sheet, outline, INK, 1.5);
  }
}

/**
 * An actuator is darker when it is short, and lighter when it is long.
 * @type {(code: number, corners: number[][]) => string}
 */
function strainShade(code, corners) {
  const [bottom, right, top, left] = corners.map(([x, y], side) => {
    const [toX, toY] = corners[(side + 1) % 4];
    return Math.hypot(toX - x, toY - y);
  });
  const [across, upward] = [(bottom + top) / 2, (left + right) / 2];
  const length = code === HORIZONTAL ? across : code === VERTICAL ? upward : (across + upward) / 2;
  return length < 1 ? `rgb(0 0 0 / ${0.8 * (1 - length)})` : `rgb(255 255 255 / ${length - 1})`;
}
