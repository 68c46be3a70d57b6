/** Painting objects on a canvas whose unit is a cell, with y upward. */

import { element } from "./dom.js";
import { cached, cellAt, eachCell, holds, intersection, isRobot } from "./shape.js";
import * as voxels from "./voxels.js";

/** @import {Patch, Rect, Shape} from "../types.js" */
/** @typedef {{context: CanvasRenderingContext2D, scale: number, visible: Rect}} Sheet */

const { CODE, CONTRACTILE, CUT_RIGHT, CUT_UP, HORIZONTAL, INK, SLOPES, VERTICAL } = voxels;
export const DETAILED_FROM = 9; // pixels to a cell
export const CUT_COLOUR = "#d6249f";

/**
 * Makes pictures with a pixel for each cell, which the browser enlarges far faster than it fills squares.
 * @param {(code: number) => string | null} colourOf
 */
export function bitmaps(colourOf) {
  const palette = new Uint32Array(CODE + 1);
  for (let code = 1; code <= CODE; code++) {
    const channels = colourOf(code)
      ?.match(/\w\w/g)
      ?.map((hex) => Number.parseInt(hex, 16));
    if (channels) new Uint8Array(palette.buffer).set([...channels, 255], 4 * code);
  }
  return cached(({ cells, width, height }) => {
    const image = new ImageData(width, height);
    const pixels = new Uint32Array(image.data.buffer);
    for (let at = 0; at < cells.length; at++) pixels[at] = palette[cells[at] & CODE];
    const canvas = element("canvas", { width, height });
    canvas.getContext("2d")?.putImageData(image, 0, 0);
    return canvas;
  });
}

const BITMAPS = [voxels.TERRAIN, voxels.ROBOT].map((role) =>
  bitmaps((code) => (voxels.isSlope(code) ? null : voxels.colourOf(code, role))),
);

/**
 * @param {Sheet} sheet
 * @param {Patch} patch
 * @param {(patch: Patch) => HTMLCanvasElement} bitmapOf
 */
export function paintBitmap({ context, visible }, patch, bitmapOf) {
  const shown = intersection(patch, visible);
  if (!shown) return;
  const { x, y, width, height } = shown;
  context.imageSmoothingEnabled = false;
  context.drawImage(bitmapOf(patch), x - patch.x, y - patch.y, width, height, x, y, width, height);
}

/**
 * @param {Path2D} path
 * @param {number} x
 * @param {number} y
 * @param {number} right
 * @param {number} up
 */
export function addLine(path, x, y, right, up) {
  path.moveTo(x, y);
  path.lineTo(x + right, y + up);
}

/**
 * @param {Sheet} sheet
 * @param {Path2D} path
 * @param {string} colour
 * @param {number} pixels
 */
export function stroke({ context, scale }, path, colour, pixels) {
  context.strokeStyle = colour;
  context.lineWidth = pixels / scale;
  context.stroke(path);
}

/** @type {(sheet: Sheet, shape: Shape) => void} */
function paintSlopes({ context, visible }, shape) {
  const path = new Path2D();
  /** @type {(x: number, y: number, cell: number) => void} */
  const addSlope = (x, y, cell) => {
    const heights = SLOPES.get(cell & CODE)?.heights;
    if (!heights) return;
    path.moveTo(x, y + heights[0]);
    for (const corner of [1, 2, 3]) path.lineTo(x + Number(corner < 3), y + heights[corner]);
  };
  eachCell(shape, addSlope, visible);
  context.fillStyle = voxels.colourOf(voxels.FIXED, voxels.TERRAIN);
  context.fill(path);
}

/**
 * The outline, the cuts, and a stroke for the way in which each actuator works.
 * @type {(sheet: Sheet, shape: Shape, outline: string) => void}
 */
function paintDetails(sheet, shape, outline) {
  const { context, scale, visible } = sheet;
  const [edges, cuts] = [new Path2D(), new Path2D()];
  const thick = Math.max(1 / scale, 0.06);
  context.fillStyle = `${INK}b0`;
  /** @type {(x: number, y: number, cell: number) => void} */
  const addCell = (x, y, cell) => {
    const code = cell & CODE;
    if (voxels.isSlope(code)) return;
    if (!cellAt(shape, x - 1, y)) addLine(edges, x, y, 0, 1);
    if (!cellAt(shape, x + 1, y)) addLine(edges, x + 1, y, 0, 1);
    if (!cellAt(shape, x, y - 1)) addLine(edges, x, y, 1, 0);
    if (!cellAt(shape, x, y + 1)) addLine(edges, x, y + 1, 1, 0);
    if (cell & CUT_RIGHT) addLine(cuts, x + 1, y, 0, 1);
    if (cell & CUT_UP) addLine(cuts, x, y + 1, 1, 0);
    if (code === HORIZONTAL || code === CONTRACTILE) {
      context.fillRect(x + 0.25, y + 0.5 - thick / 2, 0.5, thick);
    }
    if (code === VERTICAL || code === CONTRACTILE) {
      context.fillRect(x + 0.5 - thick / 2, y + 0.25, thick, 0.5);
    }
  };
  eachCell(shape, addCell, visible);
  context.lineCap = "square";
  stroke(sheet, edges, outline, outline === INK ? 1 : 2);
  context.lineCap = "butt";
  stroke(sheet, cuts, "#fff", 5);
  stroke(sheet, cuts, CUT_COLOUR, 2.5);
}

/**
 * @param {Sheet} sheet
 * @param {Shape} shape
 */
export function paintShape(sheet, shape, outline = INK) {
  paintBitmap(sheet, shape, BITMAPS[Number(isRobot(shape))]);
  if (holds(shape, voxels.isSlope)) paintSlopes(sheet, shape);
  if (sheet.scale >= DETAILED_FROM) paintDetails(sheet, shape, outline);
}

/**
 * Lines between cells, as far as the zoom leaves room for them, and stronger ones every five.
 * @type {(sheet: Sheet, grid: Rect) => void}
 */
export function paintGrid({ context, scale, visible }, grid) {
  const rect = intersection(grid, visible);
  const line = 1 / scale;
  context.fillStyle = "#1e293b1a";
  for (const step of [1, 5, 25].filter((step) => step * scale >= 7).slice(0, 2)) {
    if (!rect) return;
    const { x, y, width, height } = rect;
    for (let at = Math.ceil(x / step) * step; at <= x + width; at += step) {
      context.fillRect(at - line / 2, y, line, height);
    }
    for (let at = Math.ceil(y / step) * step; at <= y + height; at += step) {
      context.fillRect(x, at - line / 2, width, line);
    }
  }
}

/**
 * The solid floor under y = 0, which every world has.
 * @param {Sheet} sheet
 */
export function paintFloor({ context, visible }) {
  context.fillStyle = "#d6d9de";
  if (visible.y < 0) context.fillRect(visible.x, visible.y, visible.width, -visible.y);
}

/**
 * @param {Shape} shape
 * @param {number} side In CSS pixels.
 */
export function thumbnail(shape, side) {
  const pixels = Math.round(side * devicePixelRatio);
  const canvas = element("canvas", { width: pixels, height: pixels, className: "thumbnail" });
  canvas.style.width = `${side}px`;
  const context = canvas.getContext("2d");
  canvas.classList.toggle("blank", !shape.width);
  if (!context || !shape.width) return canvas;
  const fitting = (pixels - 2) / Math.max(shape.width, shape.height);
  const unit = fitting > 2 ? Math.floor(fitting) : fitting;
  const [left, top] = [shape.width, shape.height].map((n) => Math.round((pixels - n * unit) / 2));
  context.setTransform(unit, 0, 0, -unit, left - shape.x * unit, pixels - top + shape.y * unit);
  paintShape({ context, scale: unit / devicePixelRatio, visible: shape }, shape);
  return canvas;
}

/**
 * @param {Sheet} sheet
 * @param {number} x
 * @param {number} y
 */
export function paintFlag(sheet, x, y) {
  const [flag, size] = [new Path2D(), Math.max(1, 14 / sheet.scale)];
  addLine(flag, x + 0.5, y, 0, 2 * size);
  flag.lineTo(x + 0.5 + 1.1 * size, y + 1.6 * size);
  flag.lineTo(x + 0.5, y + 1.2 * size);
  sheet.context.fillStyle = "#0f9d76";
  sheet.context.fill(flag);
  stroke(sheet, flag, "#0b6b51", 2);
}
