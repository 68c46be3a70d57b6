/** Line icons, each a path on a square of 20. */

import { element, svg } from "./dom.js";

const PATHS = {
  draw: "M3 17l1-4 9.5-9.5 3 3L7 16zM11.5 5.5l3 3",
  erase: "M17 17H7l-4-4 9-9 5.5 5.5L10 17M7.5 8.5l5.5 5.5",
  fill: "M3 4h14v12H3zM3 10l6-6M3 16L15 4M9 16l8-8",
  select: "M3 7V3h4M13 3h4v4M17 13v4h-4M7 17H3v-4M10 7v6M7 10h6",
  links: "M7 14.5a2 2 0 1 1-4 0 2 2 0 0 1 4 0L14.5 3M13 14.5a2 2 0 1 0 4 0 2 2 0 0 0-4 0L5.5 3",
  spawn: "M10 18s-5.5-5.5-5.5-10a5.5 5.5 0 0 1 11 0c0 4.5-5.5 10-5.5 10zM10 7v2",
  target: "M5 18V3h11l-3 4 3 4H5",
  pan: "M10 2v16M2 10h16M8 4l2-2 2 2M8 16l2 2 2-2M4 8l-2 2 2 2M16 8l2 2-2 2",
  undo: "M7 4L3 8l4 4M3 8h9.5a4 4 0 0 1 0 8H9",
  redo: "M13 4l4 4-4 4M17 8H7.5a4 4 0 0 0 0 8H11",
  plus: "M10 4v12M4 10h12",
  minus: "M4 10h12",
  fit: "M3 7V3h4M13 3h4v4M17 13v4h-4M7 17H3v-4",
  eye: "M2 10s3-5.5 8-5.5 8 5.5 8 5.5-3 5.5-8 5.5S2 10 2 10zM12 10a2 2 0 1 1-4 0 2 2 0 0 1 4 0",
  hidden: "M2 10s3-5.5 8-5.5 8 5.5 8 5.5-3 5.5-8 5.5S2 10 2 10zM4 17L16 3",
  locked: "M4.5 9h11v8h-11zM7 9V6a3 3 0 0 1 6 0v3",
  unlocked: "M4.5 9h11v8h-11zM7 9V6a3 3 0 0 1 5.8-1",
  copy: "M7 7h10v10H7zM13 4V3H3v10h1",
  rotate: "M16 10a6 6 0 1 1-2-4.5L16.5 8M16.5 3.5V8H12",
  mirror: "M10 2v16M7 6l-5 8h5zM13 6l5 8h-5z",
  flip: "M2 10h16M6 7l8-5v5zM6 13l8 5v-5z",
  trash: "M3 5h14M8 5V3h4v2M5 5l1 12h8l1-12",
  play: "M6 3.5v13l11-6.5z",
  pause: "M6.5 4v12M13.5 4v12",
  close: "M5 5l10 10M15 5L5 15",
};

/** @typedef {keyof typeof PATHS} IconName */

/** @param {IconName} name */
export function icon(name) {
  const attributes = { viewBox: "0 0 20 20", class: "icon", "aria-hidden": "true" };
  return svg("svg", attributes, svg("path", { d: PATHS[name] }));
}

/**
 * @param {IconName} name
 * @param {string} label
 * @param {() => unknown} onclick
 * @param {string} [key] Its shortcut.
 */
export function iconButton(name, label, onclick, key) {
  const title = key ? `${label} (${key})` : label;
  const properties = { className: "quiet square", title, ariaLabel: label };
  return element("button", { type: "button", ...properties, onclick: () => onclick() }, icon(name));
}
