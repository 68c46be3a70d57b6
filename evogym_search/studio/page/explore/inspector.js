/** One robot of a run: its body, its episode if its controller was kept, and the way to the designer. */

import { call } from "../common/api.js";
import { button, element } from "../common/dom.js";
import { countText, scoreText } from "../common/format.js";
import { attempt, openDialog } from "../common/messages.js";
import { thumbnail } from "../common/paint.js";
import { fromBodyText } from "../common/shape.js";
import { Player } from "../play/player.js";

/** @import {Opened, Robot} from "../types.js" */
/** @typedef {(robot: Robot) => void} Inspect */

/**
 * @param {Robot} robot
 * @param {Inspect} inspect
 * @param {string} caption
 */
export function robotCard(robot, inspect, caption) {
  const card = button("", () => inspect(robot), "robot");
  const score = element("b", {}, scoreText(robot.fitness));
  card.append(thumbnail(fromBodyText(robot.body), 52), score, element("small", {}, caption));
  return card;
}

/** @param {Robot} robot */
function factsOf({ run, generation, operator, reward, fitness }) {
  const facts = {
    run,
    generation: generation != null && countText(generation),
    "made by": operator,
    reward: reward != null && scoreText(reward),
    fitness: fitness != null && scoreText(fitness),
  };
  const known = Object.entries(facts).flatMap(([name, text]) =>
    text ? [element("dt", {}, name), element("dd", {}, text)] : [],
  );
  return element("dl", "facts", ...known);
}

/**
 * @param {(opened: Opened) => Promise<boolean>} design Takes a robot into the designer.
 * @returns {Inspect}
 */
export function inspector(design) {
  const player = new Player();
  return (robot) => {
    const { run, body, id = null, isBest } = robot;
    const title = isBest ? "The best robot" : id === null ? "A robot" : `Robot ${id}`;
    const problem = element("p", { className: "problem", role: "alert" });
    const open = async () => {
      const opened =
        run === null ? { bodies: [body], count: 1 } : await call("open_robot", { run, body });
      if (!(await design(opened))) return;
      dialog.close();
      location.hash = "design";
    };
    const edit = button("Open in Design", () => attempt(open, problem), "primary");
    const side = element(
      "div",
      "stack",
      thumbnail(fromBodyText(body), 150),
      factsOf(robot),
      edit,
      problem,
    );
    const dialog = openDialog(title, "wide", element("div", "inspector", side, player.node));
    dialog.addEventListener("close", () => dialog.contains(player.node) && player.clear(""));
    if (run === null || (id === null && !isBest)) {
      player.clear("Only this robot's body was kept. Open it in Design to try it.");
    } else {
      const fileName = `${run.split("/").at(-1)}_${id ?? "best"}`;
      player.load({ request: { run, id }, title: "", fileName });
    }
  };
}
