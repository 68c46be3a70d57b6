/** Numbers as text. */

const MISSING = "–";
const WHOLE = new Intl.NumberFormat("en");

/** @param {number | null | undefined} score */
export function scoreText(score) {
  if (score == null) return MISSING;
  return Math.abs(score) < 1e6 ? score.toFixed(3) : score.toPrecision(3);
}

/** @param {number | null | undefined} count */
export const countText = (count) => (count == null ? MISSING : WHOLE.format(count));

/**
 * @param {number} count
 * @param {string} noun
 */
export const counted = (count, noun) => `${countText(count)} ${noun}${count === 1 ? "" : "s"}`;

/** @param {number | null} seconds */
export function timeText(seconds) {
  if (seconds === null) return MISSING;
  if (seconds < 100) return `${seconds.toFixed(0)} s`;
  return seconds < 6000 ? `${(seconds / 60).toFixed(1)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

const SHORT = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 4 });

/** @param {number} value */
export const shortText = (value) => SHORT.format(value);

/**
 * @param {number} value
 * @param {number} low
 * @param {number} high
 */
export const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
