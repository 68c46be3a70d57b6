/** Starting from a task, a champion or a file. */

import { call, toBase64 } from "../common/api.js";
import { button, element } from "../common/dom.js";
import { countText, scoreText } from "../common/format.js";
import { ask, attempt, openDialog } from "../common/messages.js";
import { thumbnail } from "../common/paint.js";
import * as shapes from "../common/shape.js";
import { HORIZONTAL } from "../common/voxels.js";
import { blankDrawing, fromMessage, withAdded, withRobot } from "./drawing.js";

/** @import {Drawing, Opened, Run, Shape, Task} from "../types.js" */
/** @import {Board} from "./board.js" */
/** @import {Editor} from "./editor.js" */
/** @typedef {{title: string, detail: string, body?: string, open(): Promise<Opened>}} Choice */

const MOST_UPLOAD = 90 * 2 ** 20; // bytes
const MOST_SHOWN = 200; // choices

/**
 * @param {string[]} bodies
 * @param {number} count
 * @returns {Promise<Shape | null>}
 */
function chooseBody(bodies, count) {
  const cards = bodies.map((body, index) => {
    const card = button("", () => dialog.close(body), "robot");
    card.append(thumbnail(shapes.fromBodyText(body), 56), element("small", {}, `body ${index}`));
    return card;
  });
  const first = count > bodies.length ? `, of which these are the first ${bodies.length}` : "";
  const note = element("p", "note", `The file holds ${countText(count)}${first}.`);
  const dialog = openDialog("Choose a body", "wide", note, element("div", "robots", ...cards));
  return new Promise((resolve) => {
    const chosen = () => (dialog.returnValue ? shapes.fromBodyText(dialog.returnValue) : null);
    dialog.addEventListener("close", () => resolve(chosen()));
  });
}

/** @type {(file: File) => Promise<Opened>} */
async function upload(file) {
  if (file.size > MOST_UPLOAD) {
    throw new Error(
      `${file.name} is over 90 MiB. Put it into the studio's folder, and open it there.`,
    );
  }
  const content = toBase64(new Uint8Array(await file.arrayBuffer()));
  return call("open_upload", { name: file.name, content });
}

/** @type {(tasks: Task[]) => Record<string, () => Promise<Choice[]>>} */
const sources = (tasks) => ({
  Tasks: async () =>
    tasks.map(({ id, aim }) => ({
      title: id,
      detail: aim,
      open: () => call("open_task", { task: id }),
    })),
  Champions: async () => {
    /** @type {{runs: Run[]}} */
    const { runs } = await call("runs");
    return runs
      .filter(({ scores }) => scores.body)
      .map(({ name, task, world, scores: { body, reward } }) => ({
        title: name,
        detail: `${world || task}, reward ${scoreText(reward)}`,
        body,
        open: () => call("open_robot", { run: name, body }),
      }));
  },
  Files: async () => {
    /** @type {{files: string[]}} */
    const { files } = await call("files");
    return files.map((path) => ({
      title: path.slice(path.lastIndexOf("/") + 1),
      detail: path.slice(0, path.lastIndexOf("/") + 1),
      open: () => call("open_file", { path }),
    }));
  },
});

export class Opener {
  /**
   * @param {Editor} editor
   * @param {Board} board
   * @param {Task[]} tasks
   */
  constructor(editor, board, tasks) {
    this.editor = editor;
    this.board = board;
    this.store = editor.store;
    this.sources = sources(tasks);
  }

  /** @param {string} what */
  async #mayReplace(what) {
    const detail =
      "It has changes that are not saved. Undo brings it back, until the page is reloaded.";
    return this.store.isSaved || ask(`Replace the ${what}?`, detail, "Replace");
  }

  /** @param {Drawing} drawing */
  async #replace(drawing) {
    if (!(await this.#mayReplace("drawing"))) return false;
    this.store.open(drawing);
    this.editor.update({ material: HORIZONTAL }); // the robot is active now, and Fixed would pin it
    this.board.frame();
    return true;
  }

  startAnew() {
    return this.#replace(blankDrawing());
  }

  /**
   * A world replaces the drawing, unless it `adds` to it. A body replaces only the robot.
   * @param {Opened} opened
   * @returns {Promise<boolean>} False if the user thought better of it.
   */
  async take({ drawing, robot, bodies, count = 0 }, adds = false) {
    const { store } = this;
    if (drawing && !adds) return this.#replace(fromMessage(drawing));
    if (drawing) {
      store.change(withAdded(store.drawing, drawing.objects.map(shapes.fromMessage)));
      return true;
    }
    const body = robot ? shapes.fromMessage(robot) : await chooseBody(bodies ?? [], count);
    const hasRobot = store.drawing.objects.find(shapes.isRobot)?.width;
    if (!body || (hasRobot && !(await this.#mayReplace("robot")))) return false;
    const changed = withRobot(store.drawing, body);
    store.change(changed, { active: changed.objects.length - 1, isSaved: store.isSaved });
    return true;
  }

  /** @param {File} file */
  async takeFile(file) {
    return this.take(await upload(file));
  }

  showDialog() {
    const [list, problem] = [
      element("div", "choices"),
      element("p", { className: "problem", role: "alert" }),
    ];
    const filter = element("input", { type: "search", placeholder: "Filter", ariaLabel: "Filter" });
    const adds = element("input", { type: "checkbox" });
    const open = (/** @type {() => Promise<Opened>} */ read) =>
      attempt(async () => (await this.take(await read(), adds.checked)) && dialog.close(), problem);

    /** @type {Choice[]} */
    let choices = [];
    const showChoices = () => {
      const wanted = filter.value.toLowerCase();
      const found = choices.filter((c) => `${c.detail}${c.title}`.toLowerCase().includes(wanted));
      const cards = found.slice(0, MOST_SHOWN).map((choice) => {
        const card = button("", () => open(choice.open), "choice");
        if (choice.body) card.append(thumbnail(shapes.fromBodyText(choice.body), 36));
        card.append(
          element("span", {}, element("b", {}, choice.title), element("small", {}, choice.detail)),
        );
        return card;
      });
      const note = found.length
        ? "There are more. Use the filter."
        : "Nothing of this kind is here.";
      list.replaceChildren(...cards);
      if (!found.length || found.length > MOST_SHOWN) list.append(element("p", "note", note));
    };
    filter.oninput = showChoices;
    const tabs = Object.entries(this.sources).map(([name, load]) => {
      const tab = button(name, () =>
        attempt(async () => {
          for (const other of tabs) other.ariaPressed = String(other === tab);
          const loaded = await load();
          if (tab.ariaPressed === "true") choices = loaded;
          showChoices();
        }, problem),
      );
      return tab;
    });

    const picker = element("input", { type: "file", hidden: true });
    picker.onchange = async () => {
      const [file] = picker.files ?? [];
      if (file) await open(() => upload(file));
      picker.value = "";
    };
    const top = element(
      "div",
      "row",
      element("div", "segments", ...tabs),
      element("span", "grow"),
      filter,
    );
    const adding = element("label", "check grow", adds, "Add a world's objects to this drawing");
    const footer = element(
      "footer",
      "row",
      adding,
      button("From this computer…", () => picker.click()),
      picker,
    );
    const dialog = openDialog("Open", "wide", top, list, problem, footer);
    tabs[0].click();
  }
}
