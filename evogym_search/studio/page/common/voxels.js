/** The kinds of voxel, and their colours, which are those of the GIFs. */

export const [EMPTY, RIGID, SOFT, HORIZONTAL, VERTICAL, FIXED, CONTRACTILE] = [0, 1, 2, 3, 4, 5, 6];

// A cell's byte holds its code, and whether its links to the right and upward are cut.
export const [CODE, CUT_RIGHT, CUT_UP] = [31, 32, 64];

export const [MOST_BODY_SIDE, MOST_WORLD_SIDE, MOST_VOXELS] = [64, 4096, 100_000];

export const MATERIALS = [
  { code: RIGID, name: "Rigid", use: "keeps its shape" },
  { code: SOFT, name: "Soft", use: "bends and squeezes" },
  { code: HORIZONTAL, name: "Horizontal", use: "an actuator that stretches sideways" },
  { code: VERTICAL, name: "Vertical", use: "an actuator that stretches upward" },
  { code: FIXED, name: "Fixed", use: "never moves: for the ground" },
  { code: CONTRACTILE, name: "Contractile", use: "an actuator for both ways, which EvoGym lacks" },
];

/** @param {number} code */
export const isActuator = (code) =>
  code === HORIZONTAL || code === VERTICAL || code === CONTRACTILE;

/** @param {number} code */
export const isSlope = (code) => code > CONTRACTILE;

export const [TERRAIN, ROBOT, ITEM] = [0, 1, 2];
export const INK = "#181a20";

const PASSIVE = [
  ["#70583e", "#decdaa"],
  ["#34363c", "#cdcfd2"],
  ["#683e8c", "#d0b0e8"],
];
/** @type {Record<number, string>} */
const ACTIVE = { [HORIZONTAL]: "#fa8e30", [VERTICAL]: "#4c9ce8", [CONTRACTILE]: "#48b864" };

/**
 * @param {number} code
 * @param {number} role
 */
export function colourOf(code, role) {
  return ACTIVE[code] ?? PASSIVE[role][code - RIGID] ?? "#8a8d93";
}

// The codes of each ramp from left to right: solid below or above its line, rising or falling.
const RAMPS = [
  { isBelow: true, rises: true, ramps: [[7], [11, 12], [19, 20, 21]] },
  { isBelow: true, rises: false, ramps: [[8], [13, 14], [22, 23, 24]] },
  { isBelow: false, rises: true, ramps: [[9], [16, 15], [25, 26, 27]] },
  { isBelow: false, rises: false, ramps: [[10], [18, 17], [28, 29, 30]] },
];

/**
 * For each slope, the heights of its corners, anticlockwise from the lower left, and its mirror image.
 * @type {Map<number, {heights: number[], mirrored: number}>}
 */
export const SLOPES = new Map();
RAMPS.forEach(({ isBelow, rises, ramps }, family) => {
  for (const codes of ramps) {
    const twins = RAMPS[family ^ 1].ramps[codes.length - 1].toReversed();
    codes.forEach((code, place) => {
      const shares = [place / codes.length, (place + 1) / codes.length];
      const [left, right] = rises ? shares : shares.map((share) => 1 - share);
      const heights = isBelow ? [0, 0, right, left] : [left, right, 1, 1];
      SLOPES.set(code, { heights, mirrored: twins[place] });
    });
  }
});
