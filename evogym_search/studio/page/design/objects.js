/** The list of objects, and what can be done to the active one. */

import { element, part, setText } from "../common/dom.js";
import { counted } from "../common/format.js";
import { icon, iconButton } from "../common/icons.js";
import { tell } from "../common/messages.js";
import { thumbnail } from "../common/paint.js";
import { emptyShape, holds, isRobot, voxelCount } from "../common/shape.js";
import { isActuator, isSlope, SOFT } from "../common/voxels.js";
import { withAdded, withObject } from "./drawing.js";
import { flipped, mirrored, rotated } from "./edits.js";

/** @import {Shape} from "../types.js" */
/** @import {Editor} from "./editor.js" */
/** @import {Store} from "./store.js" */

const PICTURE_DELAY_MS = 200; // so that a stroke does not wait for it

/** @param {Editor} editor */
export function objectActions(editor) {
  const { store } = editor;
  const active = () => store.drawing.objects[store.active];
  const add = (/** @type {Shape} */ shape) =>
    store.change(withAdded(store.drawing, [shape]), { active: store.drawing.objects.length });
  const unlocked = (/** @type {() => void} */ action) => () =>
    active().locked ? tell(`“${active().name}” is locked.`) : action();
  const reshaping = (/** @type {(shape: Shape) => Shape} */ change) =>
    unlocked(() => {
      if (change !== mirrored && holds(active(), isSlope)) tell("Slopes can only be mirrored.");
      else store.change(withObject(store.drawing, store.active, change(active())));
    });
  return {
    add() {
      add(emptyShape("object"));
      editor.chooseMaterial(isActuator(editor.material) ? SOFT : editor.material);
    },
    duplicate() {
      const shape = active();
      const isBeside = shape.x + 2 * shape.width < store.drawing.room[0];
      const place = isBeside ? { x: shape.x + shape.width + 1 } : { y: shape.y + shape.height + 1 };
      add({ ...shape, ...place, robot: false, locked: false, hidden: false });
    },
    rotate: reshaping(rotated),
    mirror: reshaping(mirrored),
    flip: reshaping(flipped),
    remove: unlocked(() => {
      const objects = store.drawing.objects.toSpliced(store.active, 1);
      store.change({
        ...store.drawing,
        objects: objects.length ? objects : [emptyShape("object")],
      });
    }),
  };
}

class Row {
  /** @type {Shape | null} */
  #shown = null;
  #timer = 0;

  /**
   * @param {Store} store
   * @param {number} index
   */
  constructor(store, index) {
    const shape = () => store.drawing.objects[index];
    const change = (/** @type {Partial<Shape>} */ changes) =>
      store.change(withObject(store.drawing, index, { ...shape(), ...changes }));
    this.picture = element("button", { type: "button", className: "quiet square" });
    this.name = element("input", { ariaLabel: "Name", spellcheck: false });
    this.name.onchange = () => {
      const name = this.name.value.trim();
      const isTaken = store.drawing.objects.some(
        (other) => other !== shape() && other.name === name,
      );
      if (name && !isTaken) return change({ name });
      tell(
        name ? `There is an object named “${name}” already.` : "An object needs a name.",
        "error",
      );
      this.name.value = shape().name;
    };
    this.size = element("small");
    this.hide = iconButton("eye", "Hide", () => change({ hidden: !shape().hidden }));
    this.lock = iconButton("unlocked", "Lock", () => change({ locked: !shape().locked }));
    const text = element("div", "grow", this.name, this.size);
    for (const target of [this.picture, text]) target.onclick = () => store.activate(index);
    this.node = element("li", "row", this.picture, text, this.hide, this.lock);
  }

  /** @type {(shape: Shape, isActive: boolean) => void} */
  show(shape, isActive) {
    if (isActive && this.node.ariaCurrent !== "true")
      this.node.scrollIntoView({ block: "nearest" });
    this.node.ariaCurrent = String(isActive);
    if (shape === this.#shown) return;
    clearTimeout(this.#timer);
    const showPicture = () => this.picture.replaceChildren(thumbnail(shape, 26));
    this.#timer = setTimeout(showPicture, this.#shown ? PICTURE_DELAY_MS : 0);
    if (shape.name !== this.#shown?.name) this.name.value = shape.name;
    this.picture.ariaLabel = `Draw in ${shape.name}`;
    const size = shape.width ? counted(voxelCount(shape), "voxel") : "empty";
    setText(this.size, `${isRobot(shape) ? "robot" : "terrain"}, ${size}`);
    if (
      !this.#shown ||
      shape.hidden !== this.#shown.hidden ||
      shape.locked !== this.#shown.locked
    ) {
      this.hide.replaceChildren(icon(shape.hidden ? "hidden" : "eye"));
      this.lock.replaceChildren(icon(shape.locked ? "locked" : "unlocked"));
      this.hide.ariaPressed = String(Boolean(shape.hidden));
      this.lock.ariaPressed = String(Boolean(shape.locked));
    }
    this.#shown = shape;
  }
}

/** @param {Editor} editor */
export function setUpObjects(editor) {
  const [{ store }, actions] = [editor, objectActions(editor)];
  part("add-object").onclick = actions.add;
  part("object-actions").append(
    iconButton("copy", "Duplicate", actions.duplicate, "D"),
    iconButton("rotate", "Rotate clockwise", actions.rotate, "R"),
    iconButton("mirror", "Mirror left to right", actions.mirror, "M"),
    iconButton("flip", "Mirror top to bottom", actions.flip, "Shift+M"),
    iconButton("trash", "Delete the object", actions.remove),
  );
  /** @type {Row[]} */
  const rows = [];
  store.watch(() => {
    const { objects } = store.drawing;
    for (const row of rows.splice(objects.length)) row.node.remove();
    objects.forEach((shape, index) => {
      if (!rows[index]) {
        rows[index] = new Row(store, index);
        part("objects").append(rows[index].node);
      }
      rows[index].show(shape, index === store.active);
    });
  });
}
