/** Saving the world or the robot: into the studio's folder, or as a download. */

import { CallError, call, EXISTS, post } from "../common/api.js";
import { button, download, element, options } from "../common/dom.js";
import { ask, attempt, openDialog, tell } from "../common/messages.js";
import { holds, isRobot } from "../common/shape.js";
import { FIXED } from "../common/voxels.js";
import { toMessage } from "./drawing.js";
import { faultsOf } from "./faults.js";

/** @import {Drawing} from "../types.js" */
/** @import {Store} from "./store.js" */

/** @type {[string, string][]} */
const KINDS = [
  ["world", "The world, with the robot in it (.json)"],
  ["terrain", "The world, without the robot (.json)"],
  ["robot", "The robot (.npz)"],
];
/** @type {Record<string, string>} The name that each kind had last. */
const names = { world: "world.json", terrain: "terrain.json", robot: "robot.npz" };

/** @type {(drawing: Drawing, kind: string) => string[]} */
function cautions(drawing, kind) {
  const saved = drawing.objects.filter(
    (shape) => kind === "world" || isRobot(shape) === (kind === "robot"),
  );
  const texts = kind === "robot" ? [] : faultsOf(drawing).map(({ text }) => text);
  if (saved.some((shape) => holds(shape, (code) => code > FIXED))) {
    texts.push("EvoGym has no contractile cells or slopes, so it cannot run this file.");
  }
  return texts.slice(0, 4);
}

/**
 * @param {{path: string}} request
 * @returns {Promise<{path: string} | null>} Null if a file is in the way, and is to stay.
 */
async function saveAsking(request) {
  try {
    return await call("save", request);
  } catch (error) {
    if (!(error instanceof CallError && error.status === EXISTS)) throw error;
    const isAgreed = await ask("Replace the file?", error.message, "Replace");
    return isAgreed ? call("save", { ...request, replace: true }) : null;
  }
}

/** @param {Store} store */
export function showSaveDialog(store) {
  const kind = element("select", {}, ...options(KINDS));
  const name = element("input", { required: true, spellcheck: false });
  const [notes, problem] = [
    element("ul", "faults"),
    element("p", { className: "problem", role: "alert" }),
  ];
  const showKind = () => {
    name.value = names[kind.value];
    const texts = cautions(store.drawing, kind.value);
    notes.replaceChildren(...texts.map((text) => element("li", "warning", text)));
  };
  kind.onchange = showKind;
  showKind();

  const request = () => ({ drawing: toMessage(store.drawing), kind: kind.value, path: name.value });
  const finish = (/** @type {string} */ path) => {
    names[kind.value] = path;
    if (kind.value === "world") store.markSaved();
    dialog.close();
  };
  const save = async () => {
    const saved = await saveAsking(request());
    if (!saved) return;
    finish(saved.path);
    tell(`Saved ${saved.path}`);
  };
  const fetchFile = async () => {
    const suffix = kind.value === "robot" ? ".npz" : ".json";
    const path = name.value.endsWith(suffix) ? name.value : name.value + suffix;
    download(await (await post("download", request())).blob(), path);
    finish(path);
  };

  const fields = [element("label", {}, "What", kind), element("label", {}, "File name", name)];
  const submit = element("button", "primary", "Save in the folder");
  const footer = element(
    "footer",
    "row",
    button("Download", () => attempt(fetchFile, problem)),
    submit,
  );
  const form = element("form", "stack", ...fields, notes, problem, footer);
  form.onsubmit = (event) => {
    event.preventDefault();
    attempt(save, problem);
  };
  const dialog = openDialog("Save", "narrow", form);
  name.select();
}
