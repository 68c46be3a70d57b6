/** A canvas onto the grid, which pans and zooms by mouse and by touch. */

import { clamp } from "./format.js";

/** @import {Pair, Rect} from "../types.js" */
/** @import {Sheet} from "./paint.js" */
/**
 * What one pointer does until it is lifted. It is cancelled if a second finger makes it a pinch.
 * @typedef {{move(place: Pair): void, end?(): void, cancel?(): void}} Gesture
 */

const [LEAST_SCALE, MOST_SCALE] = [0.1, 96]; // pixels to a cell

export class Viewport {
  sky = "#f8fafd";
  scale = 20;
  /** @type {Pair} */
  centre = [0, 0];
  /**
   * Begins a gesture at a place on the grid. With none, the pointer pans.
   * @type {(place: Pair, event: PointerEvent) => Gesture | null}
   */
  onPress = () => null;
  /** @type {(place: Pair | null) => void} */
  onHover = () => {};
  onResize = () => {};
  width = 0;
  height = 0;
  /** @type {Map<number, Pair>} */
  #pointers = new Map();
  /** @type {Gesture | null} */
  #gesture = null;
  #isDue = false;

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {(sheet: Sheet) => void} paint
   */
  constructor(canvas, paint) {
    this.canvas = canvas;
    this.paint = paint;
    new ResizeObserver(() => this.#resize()).observe(canvas);
    canvas.onpointerdown = (event) => this.#press(event);
    canvas.onpointermove = (event) => this.#move(event);
    canvas.onpointerup = canvas.onpointercancel = (event) => this.#lift(event);
    canvas.onpointerleave = () => this.onHover(null);
    canvas.oncontextmenu = (event) => event.preventDefault();
    canvas.addEventListener("wheel", (event) => this.#roll(event), { passive: false });
  }

  /** @type {(pixel: Pair) => Pair} */
  placeOf([left, top]) {
    const [x, y] = this.centre;
    return [x + (left - this.width / 2) / this.scale, y - (top - this.height / 2) / this.scale];
  }

  /** @param {Rect} rect */
  fit({ x, y, width, height }, mostScale = 40) {
    const fitting = Math.min((this.width - 48) / width, (this.height - 48) / height);
    this.scale = clamp(fitting, LEAST_SCALE, mostScale);
    this.centre = [x + width / 2, y + height / 2];
    this.redraw();
  }

  /**
   * @param {number} factor
   * @param {Pair} pixel Which stays where it is.
   */
  zoom(factor, pixel = [this.width / 2, this.height / 2]) {
    const held = this.placeOf(pixel);
    this.scale = clamp(this.scale * factor, LEAST_SCALE, MOST_SCALE);
    this.#bring(held, pixel);
  }

  /** Once, however often it is asked for before the next frame. */
  redraw() {
    if (this.#isDue) return;
    this.#isDue = true;
    requestAnimationFrame(() => {
      this.#isDue = false;
      this.draw();
    });
  }

  draw() {
    const context = this.canvas.getContext("2d", { alpha: false });
    if (!context || !this.width) return;
    const [left, top] = this.placeOf([0, 0]);
    const [right, bottom] = this.placeOf([this.width, this.height]);
    const [x, y] = [Math.floor(left), Math.floor(bottom)];
    const visible = { x, y, width: Math.ceil(right) - x, height: Math.ceil(top) - y };
    const unit = (this.scale * this.canvas.width) / this.width;
    context.setTransform(unit, 0, 0, -unit, -left * unit, top * unit);
    context.fillStyle = this.sky;
    context.fillRect(x, y, visible.width, visible.height);
    this.paint({ context, scale: this.scale, visible });
  }

  #resize() {
    [this.width, this.height] = [this.canvas.clientWidth, this.canvas.clientHeight];
    if (!this.width) return;
    this.canvas.width = Math.round(this.width * devicePixelRatio);
    this.canvas.height = Math.round(this.height * devicePixelRatio);
    this.onResize();
    this.draw();
  }

  /** @type {(place: Pair, pixel: Pair) => void} */
  #bring(place, pixel) {
    const now = this.placeOf(pixel);
    this.centre = [this.centre[0] + place[0] - now[0], this.centre[1] + place[1] - now[1]];
    this.redraw();
  }

  /** @type {(event: MouseEvent) => Pair} */
  #pixelOf({ clientX, clientY }) {
    const { left, top } = this.canvas.getBoundingClientRect();
    return [clientX - left, clientY - top];
  }

  /** The middle of the pointers that are down, and how far the first two are apart. */
  #grip() {
    const [first, second = first] = this.#pointers.values();
    /** @type {Pair} */
    const middle = [(first[0] + second[0]) / 2, (first[1] + second[1]) / 2];
    return { middle, span: Math.hypot(first[0] - second[0], first[1] - second[1]) };
  }

  /** @param {PointerEvent} event */
  #press(event) {
    this.canvas.setPointerCapture(event.pointerId);
    this.#pointers.set(event.pointerId, this.#pixelOf(event));
    this.#gesture?.cancel?.();
    const isTool = this.#pointers.size === 1 && event.button !== 1;
    this.#gesture = isTool ? this.onPress(this.placeOf(this.#pixelOf(event)), event) : null;
  }

  /** @param {PointerEvent} event */
  #move(event) {
    const pixel = this.#pixelOf(event);
    this.onHover(this.placeOf(pixel));
    if (!this.#pointers.has(event.pointerId)) return;
    const before = this.#grip();
    this.#pointers.set(event.pointerId, pixel);
    if (this.#gesture) return this.#gesture.move(this.placeOf(pixel));
    const [held, now] = [this.placeOf(before.middle), this.#grip()];
    if (before.span && now.span) this.zoom(now.span / before.span);
    this.#bring(held, now.middle);
  }

  /** @param {PointerEvent} event */
  #lift(event) {
    this.#pointers.delete(event.pointerId);
    if (event.type === "pointercancel") this.#gesture?.cancel?.();
    else this.#gesture?.end?.();
    this.#gesture = null;
  }

  /** @param {WheelEvent} event */
  #roll(event) {
    event.preventDefault();
    const pixel = this.#pixelOf(event);
    if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY)) {
      this.#bring(this.placeOf(pixel), [pixel[0] - (event.deltaX || event.deltaY), pixel[1]]);
    } else {
      const pace = event.ctrlKey ? 0.01 : 0.002; // a pinch on a trackpad comes in small steps
      this.zoom(Math.exp(clamp(-event.deltaY * pace, -0.3, 0.3)), pixel);
    }
  }
}
