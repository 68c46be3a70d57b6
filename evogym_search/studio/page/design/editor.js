/** The designer's state besides the drawing: the tool, the material and the selection. */

import { clamp } from "../common/format.js";
import { around, intersection, isRobot, reframed, trimmed } from "../common/shape.js";
import { EMPTY, FIXED, HORIZONTAL, isActuator } from "../common/voxels.js";
import { isEditable, withEach } from "./drawing.js";
import { painted, shifted } from "./edits.js";

/** @import {Drawing, Pair, Rect, Shape} from "../types.js" */
/** @import {Store} from "./store.js" */
/**
 * Cells are always moved afresh from `base`, so that they wipe out nothing on their way.
 * @typedef {object} Selection
 * @property {Drawing} base
 * @property {Rect} rect Where they are in `base`.
 * @property {number | null} only The one object that they belong to, or null for all.
 * @property {Pair} shift
 */

export class Editor {
  tool = "draw";
  material = HORIZONTAL;
  /** @type {Selection | null} */
  selection = null;
  /** @type {Rect | null} The rectangle that is being dragged out. */
  band = null;
  /** @type {Pair | null} */
  pointer = null;
  /** @type {(() => void)[]} */
  #listeners = [];
  #isMoving = false;

  /** @param {Store} store */
  constructor(store) {
    this.store = store;
    let seen = store.drawing;
    store.watch(() => {
      if (store.drawing !== seen && !this.#isMoving) this.selection = null;
      seen = store.drawing;
      this.update();
    });
  }

  /** @param {() => void} listener It is also called at once. */
  watch(listener) {
    this.#listeners.push(listener);
    listener();
  }

  /** @param {Partial<Pick<Editor, "tool" | "material" | "selection" | "band" | "pointer">>} changes */
  update(changes = {}) {
    Object.assign(this, changes);
    if (this.tool !== "select") this.selection = null;
    for (const listener of this.#listeners) listener();
  }

  /**
   * Fixed cells are rarely meant for the robot, nor actuators for terrain, so the object may change.
   * @param {number} material
   */
  chooseMaterial(material) {
    const { drawing, active } = this.store;
    const suits = (/** @type {Shape} */ shape) =>
      material === FIXED ? !isRobot(shape) : !isActuator(material) || isRobot(shape);
    const other = drawing.objects.findIndex((shape) => suits(shape) && isEditable(shape));
    if (other >= 0 && !suits(drawing.objects[active])) this.store.activate(other);
    this.update({ material, tool: this.tool === "fill" ? "fill" : "draw" });
  }

  /**
   * @param {Rect} within
   * @param {number | null} only
   */
  select(within, only) {
    const base = this.store.drawing;
    const parts = base.objects.flatMap((shape, index) => {
      const shared = isEditable(shape) && (only ?? index) === index && intersection(shape, within);
      return shared ? [trimmed(reframed(shape, shared))] : [];
    });
    const rect = around(parts);
    this.update({ selection: rect.width ? { base, rect, only, shift: [0, 0] } : null });
  }

  /** @returns {Rect | null} Where the selected cells are now. */
  get selected() {
    if (!this.selection) return null;
    const { rect, shift } = this.selection;
    return { ...rect, x: rect.x + shift[0], y: rect.y + shift[1] };
  }

  /**
   * @param {Pair} wanted From where the cells were selected.
   * @param {unknown} [gesture]
   */
  moveSelection([right, up], gesture) {
    if (!this.selection) return;
    const { rect, shift: before } = this.selection;
    /** @type {Pair} */
    const shift = [clamp(right, -rect.x, Infinity), clamp(up, -rect.y, Infinity)];
    if (shift[0] === before[0] && shift[1] === before[1]) return;
    this.selection = { ...this.selection, shift };
    this.#isMoving = true;
    this.#changeSelected((shape) => shifted(shape, rect, shift), gesture);
    this.#isMoving = false;
  }

  /** @param {Pair} step */
  nudge([right, up]) {
    const shift = this.selection?.shift;
    if (shift) this.moveSelection([shift[0] + right, shift[1] + up]);
  }

  eraseSelection() {
    const rect = this.selection?.rect;
    if (rect) this.#changeSelected((shape) => painted(shape, [rect], EMPTY));
  }

  /** @type {(change: (shape: Shape) => Shape, gesture?: unknown) => void} */
  #changeSelected(change, gesture) {
    if (!this.selection) return;
    const { base, only } = this.selection;
    const changed = withEach(base, (shape, index) =>
      isEditable(shape) && (only ?? index) === index ? change(shape) : shape,
    );
    this.store.change(changed, { gesture });
  }
}
