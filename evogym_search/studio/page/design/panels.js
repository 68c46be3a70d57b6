/** The panels beside the board: the checks, and the world's settings. */

import { button, element, find, options, part, setText } from "../common/dom.js";
import { clamp } from "../common/format.js";
import { tell } from "../common/messages.js";
import { holds } from "../common/shape.js";
import { isActuator, MOST_WORLD_SIDE } from "../common/voxels.js";
import { extent, larger } from "./drawing.js";
import { faultsOf } from "./faults.js";

/** @import {Drawing, Task} from "../types.js" */
/** @import {Store} from "./store.js" */

const MOST_LISTED = 8;

/** @param {Store} store */
export function setUpChecks(store) {
  let shown = "";
  store.watch(() => {
    const faults = faultsOf(store.drawing).slice(0, MOST_LISTED);
    const hasRobot = store.drawing.objects.some((shape) => holds(shape, isActuator));
    const now = JSON.stringify([hasRobot, faults.map(({ text, remedy }) => [text, remedy?.label])]);
    if (now === shown) return;
    shown = now;
    const items = faults.map(({ text, isWarning, remedy }, index) => {
      const item = element("li", isWarning ? "warning" : "error", text);
      const mend = () => {
        const { drawing } = store;
        store.change(faultsOf(drawing)[index].remedy?.apply(drawing) ?? drawing);
      };
      if (remedy) item.append(" ", button(remedy.label, mend, "link"));
      return item;
    });
    const calm = hasRobot
      ? element("li", "good", "No faults. The robot is ready to try.")
      : element("li", {}, "No robot yet. Draw one with some actuators.");
    part("faults").replaceChildren(...(items.length ? items : [calm]));
  });
}

/**
 * @param {Store} store
 * @param {Task[]} tasks
 */
export function setUpWorld(store, tasks) {
  const change = (/** @type {Partial<Drawing>} */ changes) =>
    store.change({ ...store.drawing, ...changes });
  const [width, height, steps, mirror] = ["grid-width", "grid-height", "steps", "mirror"].map(
    (id) => find(id, HTMLInputElement),
  );
  const [task, direction] = ["task", "direction"].map((id) => find(id, HTMLSelectElement));
  task.append(...options(tasks.map(({ id }) => [id, id])));

  width.onchange = height.onchange = () => {
    const asked = [width, height].map((input, axis) =>
      clamp(Math.round(input.valueAsNumber) || store.drawing.room[axis], 1, MOST_WORLD_SIDE),
    );
    const size = larger(asked, extent(store.drawing));
    if (String(size) !== String(asked)) {
      tell(`The grid is ${size.join(" × ")}, so that nothing is cut off.`);
    }
    change({ size, room: size });
    [width.value, height.value] = size.map(String);
  };
  steps.onchange = () =>
    change({ steps: steps.value ? clamp(Math.round(steps.valueAsNumber), 1, 100_000) : null });
  task.onchange = () => change({ task: task.value });
  direction.onchange = () => change({ direction: direction.value });
  mirror.onchange = () => change({ mirror: mirror.checked });
  for (const marker of /** @type {const} */ (["spawn", "target"])) {
    part(`clear-${marker}`).onclick = () => change({ [marker]: null });
    store.watch(() => {
      setText(part(marker), store.drawing[marker]?.join(", ") ?? "not set");
      part(`clear-${marker}`).hidden = !store.drawing[marker];
    });
  }

  let shown = "";
  store.watch(() => {
    const { drawing } = store;
    const now = JSON.stringify({ ...drawing, objects: null, unread: null });
    if (now === shown) return;
    shown = now;
    const chosen = tasks.find(({ id }) => id === drawing.task);
    [width.value, height.value] = drawing.room.map(String);
    [task.value, direction.value, mirror.checked] = [
      drawing.task,
      drawing.direction,
      drawing.mirror,
    ];
    [steps.value, steps.placeholder] = [String(drawing.steps ?? ""), String(chosen?.steps)];
    setText(part("aim"), `The aim: ${chosen?.aim}.`);
  });
}
