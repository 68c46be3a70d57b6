/** The drawing in hand, its history, and the draft that outlives the page. */

import { tell } from "../common/messages.js";
import { isRobot } from "../common/shape.js";
import { MOST_WORLD_SIDE } from "../common/voxels.js";
import { blankDrawing, extent, fromMessage, larger, toMessage } from "./drawing.js";

/** @import {Drawing} from "../types.js" */
/** @typedef {{drawing: Drawing, active: number, isSaved: boolean}} State */

const DRAFT_VERSION = 1;
const DRAFT_DELAY_MS = 400;
const [MOST_STEPS, MOST_BYTES] = [500, 2 ** 27]; // of the history

/** @type {(drawing: Drawing) => number} */
const bytesOf = ({ objects }) => objects.reduce((sum, { cells }) => sum + cells.length, 1);

/** @type {(drawing: Drawing) => number} */
const stepsKept = (drawing) => Math.min(MOST_STEPS, Math.ceil(MOST_BYTES / bytesOf(drawing)));

export class Store {
  /** @type {State} */
  #now = { drawing: blankDrawing(), active: 1, isSaved: true };
  /** @type {State[]} */
  #past = [];
  /** @type {State[]} */
  #future = [];
  /** @type {(() => void)[]} */
  #listeners = [];
  /** @type {unknown} */
  #gesture = null;
  #draftKey;
  #draftTimer = 0;

  /** @param {string} folder Each has a draft of its own. */
  constructor(folder) {
    this.#draftKey = `evogym-search draft ${folder}`;
    if (!this.#readDraft()) {
      tell("The draft is damaged, or is from a later release. It is left as it is.", "error");
      this.#draftKey += ` ${DRAFT_VERSION}`;
      this.#readDraft();
    }
    addEventListener("pagehide", () => this.#draftTimer && this.#writeDraft());
    addEventListener("storage", ({ key }) => key === this.#draftKey && this.#followDraft());
  }

  get drawing() {
    return this.#now.drawing;
  }

  /** The index of the object that is drawn into. */
  get active() {
    return this.#now.active;
  }

  get isSaved() {
    return this.#now.isSaved;
  }

  get canUndo() {
    return this.#past.length > 0;
  }

  get canRedo() {
    return this.#future.length > 0;
  }

  /** @param {() => void} listener It is also called at once. */
  watch(listener) {
    this.#listeners.push(listener);
    listener();
  }

  /**
   * Changes with the same `gesture` are undone together. The grid grows to hold the result.
   * @param {Drawing} changed
   * @param {{active?: number, gesture?: unknown, isSaved?: boolean}} [options]
   */
  change(changed, { active = this.active, gesture = null, isSaved = false } = {}) {
    if (changed === this.drawing) return;
    const room = larger(changed.room, extent(changed));
    if (Math.max(...room) > MOST_WORLD_SIDE) {
      return tell(`A world has at most ${MOST_WORLD_SIDE} cells a side.`, "error");
    }
    if (gesture === null || gesture !== this.#gesture) {
      this.#past = [...this.#past, this.#now].slice(-stepsKept(changed));
    }
    [this.#gesture, this.#future] = [gesture, []];
    const drawing = { ...changed, room };
    this.#become({ drawing, active: Math.min(active, drawing.objects.length - 1), isSaved });
  }

  /** @param {Drawing} drawing As it is in a file or a task. */
  open(drawing) {
    this.change(drawing, {
      active: Math.max(0, drawing.objects.findIndex(isRobot)),
      isSaved: true,
    });
  }

  /** @param {unknown} gesture Whose changes, if they are the latest, are forgotten. */
  takeBack(gesture) {
    if (gesture !== this.#gesture) return;
    this.#step(this.#past, []);
  }

  /** @param {number} active */
  activate(active) {
    if (active !== this.active) this.#become({ ...this.#now, active });
  }

  markSaved() {
    this.#become({ ...this.#now, isSaved: true });
  }

  undo() {
    this.#step(this.#past, this.#future);
  }

  redo() {
    this.#step(this.#future, this.#past);
  }

  /** @type {(from: State[], to: State[]) => void} */
  #step(from, to) {
    const state = from.pop();
    if (!state) return;
    to.push(this.#now);
    this.#gesture = null;
    this.#become(state);
  }

  /** @param {State} state */
  #become(state) {
    this.#now = state;
    clearTimeout(this.#draftTimer);
    this.#draftTimer = setTimeout(() => this.#writeDraft(), DRAFT_DELAY_MS);
    for (const listener of this.#listeners) listener();
  }

  #writeDraft() {
    this.#draftTimer = 0;
    const draft = { format_version: DRAFT_VERSION, ...this.#now, drawing: toMessage(this.drawing) };
    try {
      localStorage.setItem(this.#draftKey, JSON.stringify(draft));
    } catch {
      tell(
        "The browser has no room for a draft of this drawing. Save it before you reload.",
        "error",
      );
    }
  }

  /** Takes up another tab's change, which this tab's next would else write over. */
  #followDraft() {
    const before = this.#now;
    if (!this.#readDraft() || this.#now === before) return;
    this.#past = [...this.#past, before].slice(-stepsKept(before.drawing));
    [this.#gesture, this.#future] = [null, []];
    clearTimeout(this.#draftTimer);
    this.#draftTimer = 0;
    for (const listener of this.#listeners) listener();
  }

  /** False if there is one that cannot be read. */
  #readDraft() {
    try {
      const text = localStorage.getItem(this.#draftKey);
      if (text === null) return true;
      const { format_version: version, drawing, active, isSaved } = JSON.parse(text);
      if (version !== DRAFT_VERSION) return false;
      this.#now = { drawing: fromMessage(drawing), active, isSaved };
      return true;
    } catch {
      return false;
    }
  }
}
