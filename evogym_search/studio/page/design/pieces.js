/** Which cells of an object hang together. It runs at every stroke, so it takes a row at a time. */

import { cached } from "../common/shape.js";
import { CUT_RIGHT, CUT_UP } from "../common/voxels.js";

/** @import {Patch} from "../types.js" */
/**
 * Linked cells in one row, as indices. Following `leader` to its end gives the first of its piece.
 * @typedef {{start: number, end: number, leader: Stretch | null}} Stretch
 */

/** @param {Stretch} stretch */
function firstOf(stretch) {
  let first = stretch;
  while (first.leader) first = first.leader;
  if (first !== stretch) stretch.leader = first;
  return first;
}

/** @param {Patch} patch */
function stretchesOf({ cells, width }) {
  /** @type {Stretch[]} */
  const stretches = [];
  let below = 0; // the first stretch that may lie under the next cell
  for (let start = 0; start < cells.length; start++) {
    if (!cells[start]) continue;
    const rowEnd = start - (start % width) + width;
    let end = start + 1;
    while (end < rowEnd && cells[end] && !(cells[end - 1] & CUT_RIGHT)) end++;
    const stretch = { start, end, leader: null };
    stretches.push(stretch);
    for (let under = Math.max(0, start - width); under < end - width; under++) {
      if (!cells[under] || cells[under] & CUT_UP) continue;
      while (stretches[below].end <= under) below++;
      const [one, other] = [firstOf(stretches[below]), firstOf(stretch)];
      if (one.start < other.start) other.leader = one;
      if (other.start < one.start) one.leader = other;
      under = stretches[below].end - 1;
    }
    start = end - 1;
  }
  return stretches;
}

/** Each as its stretches, the largest first. */
export const pieces = cached((patch) => {
  const found = Array.from(Map.groupBy(stretchesOf(patch), firstOf).values(), (stretches) => ({
    stretches,
    size: stretches.reduce((sum, { start, end }) => sum + end - start, 0),
  }));
  return found.sort((one, other) => other.size - one.size).map(({ stretches }) => stretches);
});

/**
 * The patch's cells, empty but for those in these stretches.
 * @type {(patch: Patch, stretches: Stretch[]) => Uint8Array}
 */
export function cellsIn({ cells }, stretches) {
  const kept = new Uint8Array(cells.length);
  for (const { start, end } of stretches) kept.set(cells.subarray(start, end), start);
  return kept;
}
