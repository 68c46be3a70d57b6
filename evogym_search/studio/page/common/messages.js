/** Telling the user, and asking. */

import { button, element, part } from "./dom.js";
import { iconButton } from "./icons.js";

const NOTICE_MS = 6000;

/** @param {unknown} error */
export const textOf = (error) => (error instanceof Error ? error.message : String(error));

/**
 * An error stays until it is closed, or the next message comes.
 * @param {string} text
 * @param {"notice" | "error"} [kind]
 */
export function tell(text, kind = "notice") {
  const close = iconButton("close", "Dismiss", () => toast.remove());
  const toast = element("div", `toast ${kind}`, element("span", {}, text), close);
  part("toasts").replaceChildren(toast);
  if (kind === "notice") setTimeout(() => toast.remove(), NOTICE_MS);
}

/**
 * Runs an action, and shows its error, if any: in `place`, or else as a toast.
 * @param {() => unknown} action
 * @param {HTMLElement} [place]
 */
export async function attempt(action, place) {
  try {
    await action();
    place?.replaceChildren();
  } catch (error) {
    if (place) place.textContent = textOf(error);
    else tell(textOf(error), "error");
  }
}

/**
 * A dialog that is gone once it is closed.
 * @param {string} title
 * @param {string} className
 * @param {...Node} content
 */
export function openDialog(title, className, ...content) {
  const close = iconButton("close", "Close", () => dialog.close());
  const header = element("header", "row", element("h2", "grow", title), close);
  const dialog = element("dialog", { className, ariaLabel: title }, header, ...content);
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/**
 * @param {string} question
 * @param {string} detail
 * @param {string} yes The label of the button that agrees.
 * @returns {Promise<boolean>}
 */
export function ask(question, detail, yes) {
  const cancel = button("Cancel", () => dialog.close());
  const agree = button(yes, () => dialog.close("yes"), "primary");
  const answers = element("footer", "row", cancel, agree);
  const dialog = openDialog(question, "narrow", element("p", {}, detail), answers);
  cancel.focus();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes"));
  });
}
