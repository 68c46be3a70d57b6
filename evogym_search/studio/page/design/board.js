/** The designer's canvas: the grid, the objects, their faults, and what the tool is about to do. */

import { find } from "../common/dom.js";
import * as paint from "../common/paint.js";
import { covers, eachCell, isRobot } from "../common/shape.js";
import { Viewport } from "../common/viewport.js";
import { CUT_UP, colourOf, INK, ROBOT } from "../common/voxels.js";
import { cellRect, gridOf } from "./drawing.js";
import { flagOf } from "./edits.js";
import { faultsOf } from "./faults.js";
import { cellOf, linkAt, TOOLS } from "./tools.js";

/** @import {Drawing, Rect, Task} from "../types.js" */
/** @import {Sheet} from "../common/paint.js" */
/** @import {Editor} from "./editor.js" */

const ACCENT = "#4f46e5";
const [ERROR_MARKS, WARNING_MARKS] = ["#e0002a", "#ffc400"].map((hex) => paint.bitmaps(() => hex));
const LEAST_OPENING_SCALE = 14; // pixels to a cell: a long world opens at its robot, and not whole

/** @type {(sheet: Sheet, rect: Rect, colour: string, fill?: string) => void} */
function paintFrame(sheet, { x, y, width, height }, colour, fill = "transparent") {
  const { context, scale } = sheet;
  const path = new Path2D();
  path.rect(x, y, width, height);
  context.fillStyle = fill;
  context.fill(path);
  context.setLineDash([5 / scale, 4 / scale]);
  paint.stroke(sheet, path, colour, 1.5);
  context.setLineDash([]);
}

/** @type {(sheet: Sheet, text: string, x: number, y: number, colour: string) => void} */
function paintLabel({ context, scale }, text, x, y, colour) {
  context.save();
  context.translate(x, y);
  context.scale(1 / scale, -1 / scale);
  context.font = "600 11px system-ui, sans-serif";
  [context.fillStyle, context.strokeStyle, context.lineWidth] = [colour, "#fff", 3];
  context.strokeText(text, 1, -5);
  context.fillText(text, 1, -5);
  context.restore();
}

/** @type {(sheet: Sheet, drawing: Drawing, tasks: Task[]) => void} */
function paintMarkers(sheet, { spawn, target, direction, task }, tasks) {
  if (target) paint.paintFlag(sheet, ...target);
  if (!spawn) return;
  const [height, width] = tasks.find(({ id }) => id === task)?.grid ?? [5, 5];
  paintFrame(sheet, { x: spawn[0], y: spawn[1], width, height }, "#0b6b51");
  const label = direction === "left" ? "← spawn" : "spawn →";
  paintLabel(sheet, label, spawn[0], spawn[1] + height, "#0b6b51");
}

/** @type {(sheet: Sheet, editor: Editor) => void} */
function paintTool(sheet, { band, selected, pointer, tool, material, store }) {
  const ink = `${colourOf(material, ROBOT)}90`;
  if (selected) paintFrame(sheet, selected, ACCENT, `${ACCENT}28`);
  if (band) {
    paintFrame(sheet, band, ACCENT, tool === "fill" ? ink : `${ACCENT}18`);
    paintLabel(sheet, `${band.width} × ${band.height}`, band.x, band.y + band.height, ACCENT);
  }
  if (band || !pointer || !covers(gridOf(store.drawing), ...pointer)) return;
  const link = tool === "links" && linkAt(store.drawing, pointer);
  if (link) {
    const [[x, y, flag], edge] = [flagOf(link.first, link.second), new Path2D()];
    if (flag === CUT_UP) paint.addLine(edge, x, y + 1, 1, 0);
    else paint.addLine(edge, x + 1, y, 0, 1);
    paint.stroke(sheet, edge, link.isCut ? ACCENT : paint.CUT_COLOUR, 5);
  } else if (!["links", "select", "pan"].includes(tool)) {
    const isBrush = tool === "draw" || tool === "fill";
    paintFrame(sheet, cellRect(cellOf(pointer)), INK, isBrush ? ink : "#ffffff80");
  }
}

/**
 * Crossed out as well as tinted, since red is hard to tell from an actuator's orange.
 * @type {(sheet: Sheet, drawing: Drawing) => void}
 */
function paintFaults(sheet, drawing) {
  const crosses = new Path2D();
  /** @type {(x: number, y: number) => void} */
  const cross = (x, y) => {
    paint.addLine(crosses, x + 0.3, y + 0.3, 0.4, 0.4);
    paint.addLine(crosses, x + 0.3, y + 0.7, 0.4, -0.4);
  };
  sheet.context.globalAlpha = 0.75;
  for (const { marks, isWarning } of faultsOf(drawing)) {
    for (const mark of marks) {
      paint.paintBitmap(sheet, mark, isWarning ? WARNING_MARKS : ERROR_MARKS);
      if (!isWarning && sheet.scale >= paint.DETAILED_FROM) eachCell(mark, cross, sheet.visible);
    }
  }
  sheet.context.globalAlpha = 1;
  paint.stroke(sheet, crosses, "#fff", 2);
}

/** @type {(sheet: Sheet, editor: Editor, tasks: Task[]) => void} */
function paintBoard(sheet, editor, tasks) {
  const [{ context }, { drawing, active }] = [sheet, editor.store];
  const grid = gridOf(drawing);
  paint.paintFloor(sheet);
  context.fillStyle = "#fff";
  context.fillRect(0, 0, grid.width, grid.height);
  const shown = drawing.objects.filter(({ hidden, width }) => width && !hidden);
  for (const robot of shown.filter(isRobot)) paintFrame(sheet, robot, "#94a3b8");
  for (const shape of shown) {
    paint.paintShape(sheet, shape, shape === drawing.objects[active] ? ACCENT : INK);
  }
  paint.paintGrid(sheet, grid);
  paintMarkers(sheet, drawing, tasks);
  paintTool(sheet, editor);
  paintFaults(sheet, drawing);
}

export class Board {
  /** Whether the space bar is down, which pans with any tool. */
  isPanning = false;
  /** Until the user pans or zooms away from this view, a new size of the canvas makes it anew. */
  #framing = { view: "", redo: () => this.frame() };

  /**
   * @param {Editor} editor
   * @param {Task[]} tasks
   */
  constructor(editor, tasks) {
    this.store = editor.store;
    const canvas = find("board", HTMLCanvasElement);
    this.viewport = new Viewport(canvas, (sheet) => paintBoard(sheet, editor, tasks));
    this.viewport.sky = "#e9edf3";
    this.viewport.onHover = (pointer) => editor.update({ pointer });
    this.viewport.onResize = () => {
      if (this.#view === this.#framing.view) this.#framing.redo();
    };
    this.viewport.onPress = (place, event) => {
      canvas.focus({ preventScroll: true });
      const tool = TOOLS.find(({ id }) => id === editor.tool);
      const press = (event.shiftKey && tool?.other) || tool?.press;
      return press && !this.isPanning ? press(editor, place, event.button === 2) : null;
    };
    this.frame();
    editor.watch(() => {
      if (canvas.dataset.tool !== editor.tool) canvas.dataset.tool = editor.tool;
      this.viewport.redraw();
    });
  }

  get #view() {
    return String([this.viewport.scale, this.viewport.centre]);
  }

  fit() {
    this.viewport.fit(gridOf(this.store.drawing));
    this.#framing = { view: this.#view, redo: () => this.fit() };
  }

  /** For a drawing that has just been opened. */
  frame() {
    this.fit();
    this.#approachRobot();
    this.#framing = { view: this.#view, redo: () => this.frame() };
  }

  #approachRobot() {
    const { viewport, store } = this;
    const robot = store.drawing.objects.find((shape) => isRobot(shape) && shape.width);
    const start = robot ? [robot.x, robot.y] : store.drawing.spawn;
    if (!start || viewport.scale >= LEAST_OPENING_SCALE) return;
    viewport.scale = LEAST_OPENING_SCALE;
    const [across, up] = [viewport.width, viewport.height].map((side) => side / viewport.scale / 2);
    const middle = Math.min(store.drawing.room[1] / 2, Math.max(start[1], up - 2));
    viewport.centre = [
      Math.max(start[0], across - 2),
      start[1] > middle + up - 8 ? start[1] : middle,
    ];
  }
}
