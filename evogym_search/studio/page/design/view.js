/** The Design view: its toolbars and its shortcuts. */

import { button, element, isTyping, part, setText } from "../common/dom.js";
import { icon, iconButton } from "../common/icons.js";
import { attempt } from "../common/messages.js";
import { thumbnail } from "../common/paint.js";
import { covers, fromBodyText, isRobot } from "../common/shape.js";
import { MATERIALS } from "../common/voxels.js";
import { Board } from "./board.js";
import { gridOf } from "./drawing.js";
import { Editor } from "./editor.js";
import { objectActions, setUpObjects } from "./objects.js";
import { Opener } from "./opening.js";
import { setUpChecks, setUpWorld } from "./panels.js";
import { showSaveDialog } from "./saving.js";
import { cellOf, TOOLS } from "./tools.js";

/** @import {Task} from "../types.js" */
/** @import {Store} from "./store.js" */

const ZOOM_STEP = 1.4;

/** @param {Editor} editor */
function setUpTools(editor) {
  for (const { id, name, key, hint } of TOOLS) {
    const choice = button("", () => editor.update({ tool: id }), "quiet");
    choice.append(icon(id), name);
    choice.title = `${name} (${key})`;
    part("tools").append(choice);
    editor.watch(() => {
      choice.ariaPressed = String(editor.tool === id);
      if (editor.tool === id) setText(part("hint"), hint);
    });
  }
  editor.watch(() => {
    const { pointer, store } = editor;
    const isInside = pointer && covers(gridOf(store.drawing), ...pointer);
    setText(part("place"), isInside ? cellOf(pointer).join(", ") : "");
    part("welcome").hidden =
      store.drawing.objects.some(({ width }) => width) || editor.band !== null;
  });
}

/** @param {Editor} editor */
function setUpMaterials(editor) {
  for (const { code, name, use } of MATERIALS) {
    const choice = button("", () => editor.chooseMaterial(code), "quiet");
    const swatches = [false, true].map((robot) =>
      thumbnail({ ...fromBodyText(`|${code}|`), robot }, 20),
    );
    choice.append(...swatches, element("span", {}, name));
    choice.title = `${name} (${code}): ${use}`;
    part("materials").append(choice);
    editor.watch(() => {
      const inRobot = isRobot(editor.store.drawing.objects[editor.store.active]);
      choice.ariaPressed = String(editor.material === code);
      [swatches[0].hidden, swatches[1].hidden] = [inRobot, !inRobot];
    });
  }
}

/**
 * By key, with "ctrl+" and "shift+" before it.
 * @type {(editor: Editor, board: Board, opener: Opener) => Record<string, () => unknown>}
 */
function shortcuts(editor, board, opener) {
  const [{ store }, actions] = [editor, objectActions(editor)];
  return {
    ...Object.fromEntries(
      TOOLS.map(({ id, key }) => [key.toLowerCase(), () => editor.update({ tool: id })]),
    ),
    ...Object.fromEntries(MATERIALS.map(({ code }) => [code, () => editor.chooseMaterial(code)])),
    "ctrl+z": () => store.undo(),
    "ctrl+shift+z": () => store.redo(),
    "ctrl+y": () => store.redo(),
    "ctrl+o": () => opener.showDialog(),
    "ctrl+s": () => showSaveDialog(store),
    "ctrl+a": () => {
      editor.update({ tool: "select" });
      editor.select(gridOf(store.drawing), null);
    },
    n: actions.add,
    d: actions.duplicate,
    r: actions.rotate,
    m: actions.mirror,
    "shift+m": actions.flip,
    p: () => part("try-it").click(),
    arrowleft: () => editor.nudge([-1, 0]),
    arrowright: () => editor.nudge([1, 0]),
    arrowup: () => editor.nudge([0, 1]),
    arrowdown: () => editor.nudge([0, -1]),
    delete: () => editor.eraseSelection(),
    backspace: () => editor.eraseSelection(),
    escape: () => editor.update({ selection: null }),
    "+": () => board.viewport.zoom(ZOOM_STEP),
    "=": () => board.viewport.zoom(ZOOM_STEP),
    "-": () => board.viewport.zoom(1 / ZOOM_STEP),
    0: () => board.fit(),
  };
}

/** @type {(board: Board, actions: Partial<Record<string, () => unknown>>) => void} */
function listenToKeys(board, actions) {
  addEventListener("keydown", (event) => {
    if (part("design").hidden || isTyping(event) || event.altKey) return;
    const key = event.key.toLowerCase();
    const shift = event.shiftKey && /^[a-z]$/.test(key) ? "shift+" : "";
    const action = actions[`${event.ctrlKey || event.metaKey ? "ctrl+" : ""}${shift}${key}`];
    const pans = key === " " && board.viewport.canvas.matches(":hover");
    if (action || pans) event.preventDefault();
    board.isPanning ||= pans;
    action?.();
  });
  for (const type of ["keyup", "blur"]) {
    addEventListener(type, () => {
      board.isPanning = false;
    });
  }
}

/**
 * @param {Store} store
 * @param {Task[]} tasks
 */
export function setUpDesign(store, tasks) {
  const editor = new Editor(store);
  const board = new Board(editor, tasks);
  const opener = new Opener(editor, board, tasks);
  setUpTools(editor);
  setUpMaterials(editor);
  setUpObjects(editor);
  setUpChecks(store);
  setUpWorld(store, tasks);
  listenToKeys(board, shortcuts(editor, board, opener));

  part("new").onclick = () => opener.startAnew();
  part("open").onclick = () => opener.showDialog();
  part("save").onclick = () => showSaveDialog(store);
  const undo = iconButton("undo", "Undo", () => store.undo(), "Ctrl+Z");
  const redo = iconButton("redo", "Redo", () => store.redo(), "Ctrl+Shift+Z");
  part("history").append(undo, redo);
  store.watch(() => {
    [undo.disabled, redo.disabled] = [!store.canUndo, !store.canRedo];
  });
  part("zoom").append(
    iconButton("minus", "Zoom out", () => board.viewport.zoom(1 / ZOOM_STEP), "-"),
    iconButton("plus", "Zoom in", () => board.viewport.zoom(ZOOM_STEP), "+"),
    iconButton("fit", "Show the whole grid", () => board.fit(), "0"),
  );
  part("design").ondragover = (event) => event.preventDefault();
  part("design").ondrop = (event) => {
    event.preventDefault();
    const [file] = event.dataTransfer?.files ?? [];
    if (file) attempt(() => opener.takeFile(file));
  };
  return opener;
}
