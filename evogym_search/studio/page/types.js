/**
 * The page's data, and what the server sends. Places are in cells, with y upward.
 *
 * @typedef {[number, number]} Pair
 * @typedef {{x: number, y: number, width: number, height: number}} Rect
 *
 * A byte for each cell of a rectangle, the lowest row first. It is never changed once it is made.
 * @typedef {Rect & {cells: Uint8Array}} Patch
 *
 * A named object. Each byte is a voxel code and the flags of voxels.js.
 * @typedef {Patch & {name: string, robot: boolean, hidden?: boolean, locked?: boolean}} Shape
 * @typedef {Omit<Shape, "cells"> & {cells: string}} ShapeMessage
 *
 * @typedef {object} Drawing
 * @property {Shape[]} objects
 * @property {Pair} size The grid that a saved file declares.
 * @property {Pair} room The grid that is drawn on, which may be larger than a file's.
 * @property {Pair | null} spawn
 * @property {Pair | null} target
 * @property {string} direction "right" or "left"
 * @property {boolean} mirror
 * @property {string} task Whose reward counts.
 * @property {number | null} steps
 * @property {string | null} unread The other keys of the file that it came from, as JSON.
 * @typedef {Omit<Drawing, "objects" | "room"> & {objects: ShapeMessage[], room?: Pair}} DrawingMessage
 * @typedef {{drawing?: DrawingMessage, robot?: ShapeMessage, bodies?: string[], count?: number}} Opened
 *
 * @typedef {{id: string, aim: string, steps: number, grid: Pair}} Task
 * @typedef {{id: string, label: string, note: string, aims: string[]}} Method
 * @typedef {{folder: string, tasks: Task[], methods: Method[]}} About
 *
 * @typedef {object} Scores
 * @property {number | null} reward
 * @property {number | null} fitness
 * @property {number | null} held_out_mean
 * @property {number | null} generations
 * @property {number | null} episodes
 * @property {number | null} seconds
 * @property {string} body As "|033|124|", or "".
 *
 * @typedef {object} Run
 * @property {string} name
 * @property {string} version It changes when the run's files do.
 * @property {string} state
 * @property {string} task
 * @property {string} world
 * @property {Scores} scores
 * @property {string[]} problems
 * @property {string | null} command
 * @property {boolean} canStop
 *
 * @typedef {object} Robot
 * @property {string | null} run Null if that is out of reach.
 * @property {string} body
 * @property {boolean} [isBest] Of its run, whatever its id.
 * @property {number | null} [id]
 * @property {number | null} [generation]
 * @property {string} [operator]
 * @property {number | null} [fitness]
 * @property {number | null} [reward]
 */

export {};
