/** The form that starts a run from the drawing, and shows the command line that does the same. */

import { call, latestOnly } from "../common/api.js";
import { find, options, part } from "../common/dom.js";
import { attempt } from "../common/messages.js";
import { toMessage } from "../design/drawing.js";
import { commandBox } from "../explore/standing.js";

/** @import {About} from "../types.js" */
/** @import {Store} from "../design/store.js" */

const PREVIEW_DELAY_MS = 250;

export class Training {
  #form = find("training", HTMLFormElement);
  #method = find("method", HTMLSelectElement);
  #start = find("start", HTMLButtonElement);
  #command = commandBox();
  #plan = latestOnly();
  #timer = 0;
  #task = "";

  /**
   * @param {Store} store
   * @param {About} about
   * @param {(name: string) => void} onStart
   */
  constructor(store, about, onStart) {
    this.store = store;
    this.about = about;
    part("planned").append(this.#command.node);
    this.#form.oninput = () => this.show();
    this.#form.onsubmit = async (event) => {
      event.preventDefault();
      clearTimeout(this.#timer);
      this.#start.disabled = true;
      await attempt(async () => {
        onStart((await call("start", this.#request())).name);
        find("run-name", HTMLInputElement).value = "";
        this.show();
      }, part("plan-problem"));
      this.#start.disabled = false;
    };
  }

  #request() {
    const data = new FormData(this.#form);
    const numbers = ["minutes", "seed", "rows", "columns"];
    const [minutes, seed, ...grid] = numbers.map((name) => Number(data.get(name)));
    return {
      ...Object.fromEntries(data),
      minutes,
      seed,
      grid,
      drawing: toMessage(this.store.drawing),
    };
  }

  show() {
    const { task, direction } = this.store.drawing;
    const aim = String(new FormData(this.#form).get("aim"));
    const [methods, chosen] = [
      this.about.methods.filter(({ aims }) => aims.includes(aim)),
      this.#method.value,
    ];
    if (methods.length !== this.#method.length) {
      this.#method.replaceChildren(...options(methods.map(({ id, label }) => [id, label])));
      this.#method.value = methods.some(({ id }) => id === chosen) ? chosen : methods[0].id;
    }
    part("method-note").textContent = methods[this.#method.selectedIndex].note;
    const grid = task !== this.#task && this.about.tasks.find(({ id }) => id === task)?.grid;
    if (grid)
      [find("rows", HTMLInputElement).value, find("columns", HTMLInputElement).value] =
        grid.map(String);
    this.#task = task;
    [part("body-grid").hidden, part("mirrored-note").hidden] = [
      aim !== "body",
      direction !== "left",
    ];
    this.#start.textContent = aim === "body" ? "Evolve a body" : "Train a controller";
    clearTimeout(this.#timer);
    this.#timer = setTimeout(
      () => attempt(() => this.#preview(), part("plan-problem")),
      PREVIEW_DELAY_MS,
    );
  }

  async #preview() {
    const plan = await this.#plan("plan", this.#request()).catch((error) => {
      part("planned").hidden = true;
      throw error;
    });
    if (!plan) return;
    [part("planned").hidden, this.#command.code.textContent] = [false, plan.command];
    find("run-name", HTMLInputElement).placeholder = plan.name;
  }
}
