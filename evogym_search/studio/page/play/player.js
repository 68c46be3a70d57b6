/** Plays an episode while it arrives, with pause, scrub and the reward. */

import { CallError, lines, post } from "../common/api.js";
import { button, download, element, options, setText, svg } from "../common/dom.js";
import { clamp, scoreText } from "../common/format.js";
import { icon, iconButton } from "../common/icons.js";
import { attempt, textOf } from "../common/messages.js";
import { paintFlag } from "../common/paint.js";
import { Viewport } from "../common/viewport.js";
import { Clip } from "./clip.js";

/** @import {Pair} from "../types.js" */
/** @typedef {{request: object, title: string, fileName: string, target?: Pair | null}} Show */

/** @type {[string, string][]} Shares of real time, in which a whole episode takes a second or two. */
const SPEEDS = [
  ["0.05", "0.05×"],
  ["0.1", "0.1×"],
  ["0.25", "0.25×"],
  ["0.5", "0.5×"],
  ["1", "1×"],
];
/** @type {Record<string, string>} */
const ENDINGS = {
  end_rule: "The task ended the episode here: at its finish, or on a fall.",
  unstable: "The robot folded onto itself, which ends an episode and costs 3.",
  non_finite: "The simulation blew up, which ends an episode and costs 3.",
};

export class Player {
  /** @type {Clip | null} */
  #clip = null;
  /** @type {Show | null} */
  #show = null;
  #loading = new AbortController();
  #isWhole = false;
  #step = 0;
  #animation = 0;
  #toggle = iconButton("play", "Play", () => this.toggle());
  #scrub = element("input", { type: "range", min: "0", value: "0", ariaLabel: "Step" });
  #line = svg("polyline", {});
  #speed = element("select", { ariaLabel: "Speed", title: "Of real time" }, ...options(SPEEDS));
  #gif = button("GIF", () => attempt(() => this.#downloadGif(), this.#problem));
  #title = element("b");
  #reward = element("output", { ariaLabel: "Reward" });
  #detail = element("small");
  #stepText = element("output", { className: "step", ariaLabel: "Step shown" });
  #message = element("p", { className: "message", role: "status" });
  #problem = element("p", { className: "problem", role: "alert" });
  #controls = element("fieldset", "controls row");

  constructor() {
    const canvas = element("canvas", { ariaLabel: "The robot in motion" });
    this.viewport = new Viewport(canvas, (sheet) => {
      if (!this.#clip?.frames.length) return;
      this.#clip.paint(sheet, this.#clip.frameAt(this.#step));
      if (this.#show?.target) paintFlag(sheet, ...this.#show.target);
    });
    this.viewport.onResize = () => this.#frame();
    this.#speed.value = "0.25";
    this.#gif.title = "Download this episode as a GIF";
    this.#scrub.oninput = () => {
      this.pause();
      this.#goTo(this.#scrub.valueAsNumber);
    };
    const curve = svg("svg", { viewBox: "0 0 1 1", preserveAspectRatio: "none" }, this.#line);
    const timeline = element("div", "timeline grow", curve, this.#scrub);
    this.#controls.append(this.#toggle, timeline, this.#stepText, this.#speed, this.#gif);
    const readout = element("div", "readout", this.#title, this.#reward, this.#detail);
    const stage = element("div", "stage", canvas, readout, this.#message);
    this.node = element("div", "player", stage, this.#controls, this.#problem);
  }

  /** @param {string} message In place of an episode. */
  clear(message) {
    this.#loading.abort();
    this.pause();
    [this.#clip, this.#isWhole, this.#controls.disabled] = [null, false, true];
    for (const node of [this.#title, this.#reward, this.#detail, this.#stepText, this.#problem]) {
      node.textContent = "";
    }
    this.#line.setAttribute("points", "");
    [this.#message.textContent, this.#scrub.value] = [message, "0"];
    this.viewport.redraw();
  }

  /** @param {Show} show */
  async load(show) {
    this.clear("Simulating…");
    this.#loading = new AbortController();
    const { signal } = this.#loading;
    try {
      for await (const line of lines(await post("play", show.request, signal))) {
        if (signal.aborted) return;
        if (this.#clip) this.#receive(this.#clip, line, show);
        else this.#clip = new Clip(line);
      }
      if (signal.aborted) return;
      this.#isWhole = true;
      this.#drawTimeline();
    } catch (error) {
      const cut = "The episode was cut short: the server stopped or failed.";
      if (!signal.aborted) this.clear(error instanceof CallError ? textOf(error) : cut);
    }
  }

  toggle() {
    if (this.#animation) this.pause();
    else this.play();
  }

  play() {
    const clip = this.#clip;
    if (!clip?.frames.length || this.#animation) return;
    if (this.#isWhole && this.#step >= clip.lastStep) this.#step = 0;
    let before = performance.now();
    const advance = (/** @type {number} */ now) => {
      const seconds = clamp((now - before) / 1000, 0, 0.1) * Number(this.#speed.value);
      before = now;
      this.#goTo(this.#step + seconds / clip.scene.stepSeconds);
      if (this.#isWhole && this.#step >= clip.lastStep) this.pause();
      else this.#animation = requestAnimationFrame(advance);
    };
    this.#animation = requestAnimationFrame(advance);
    this.#showToggle();
  }

  pause() {
    cancelAnimationFrame(this.#animation);
    this.#animation = 0;
    this.#showToggle();
  }

  #showToggle() {
    this.#toggle.replaceChildren(icon(this.#animation ? "pause" : "play"));
    this.#toggle.title = this.#toggle.ariaLabel = this.#animation ? "Pause" : "Play";
  }

  /** @type {(clip: Clip, part: Parameters<Clip["add"]>[0], show: Show) => void} */
  #receive(clip, part, show) {
    const isFirst = clip.frames.length === 0;
    clip.add(part);
    this.#drawTimeline();
    if (!isFirst) return;
    [this.#show, this.#step, this.#controls.disabled] = [show, 0, false];
    [this.#title.textContent, this.#message.textContent] = [show.title, ""];
    this.#frame();
    this.play();
  }

  /** The reward so far, as a line over the scrub bar. */
  #drawTimeline() {
    if (!this.#clip) return;
    const { frames, lastStep, scene } = this.#clip;
    const length = this.#isWhole ? lastStep : scene.length;
    const shown = frames.filter((_, at) => at % Math.ceil(frames.length / 500) === 0);
    const rewards = shown.map(({ reward }) => reward ?? 0);
    const [low, high] = [Math.min(...rewards), Math.max(...rewards)];
    const points = shown.map(({ step }, at) => [
      step / length,
      (high - rewards[at]) / (high - low || 1),
    ]);
    this.#line.setAttribute("points", scene.hasReward ? points.join(" ") : "");
    this.#scrub.max = String(length);
  }

  /** Zooms to suit the robot, which starts left of the middle. */
  #frame() {
    const [clip, { viewport }] = [this.#clip, this];
    if (!clip?.frames.length || !viewport.width) return;
    const { centre, size } = clip.robotIn(clip.frameAt(this.#step));
    const rows = Math.max(16, 2.5 * size);
    viewport.scale = Math.min(viewport.height / rows, viewport.width / (1.8 * rows));
    const [across, up] = [viewport.width / viewport.scale, viewport.height / viewport.scale];
    viewport.centre = [centre[0] + across / 6, Math.max(centre[1] + up / 20, 0.4 * up)];
    this.#goTo(this.#step);
  }

  /** @param {number} step */
  #goTo(step) {
    const [clip, { viewport }] = [this.#clip, this];
    if (!clip?.frames.length) return;
    this.#step = Math.min(step, clip.lastStep);
    const frame = clip.frameAt(this.#step);
    const [x, y] = clip.robotIn(frame).centre;
    const [across, up] = [viewport.width / viewport.scale, viewport.height / viewport.scale];
    viewport.centre = [
      clamp(viewport.centre[0], x - across / 8, x + across / 4),
      clamp(viewport.centre[1], y - up / 5, y + up / 3),
    ];
    viewport.draw();

    const target = this.#show?.target;
    const distance = target && Math.hypot(target[0] + 0.5 - x, target[1] + 0.5 - y).toFixed(1);
    const ending = frame.step === clip.lastStep && ENDINGS[clip.status];
    const unscored =
      !clip.scene.hasReward && "No reward is shown, since the task is the run's own code.";
    setText(this.#reward, clip.scene.hasReward ? `reward ${scoreText(frame.reward)}` : "");
    setText(
      this.#detail,
      ending || unscored || (distance ? `${distance} cells from the target` : ""),
    );
    setText(this.#stepText, `${frame.step} / ${this.#scrub.max}`);
    this.#scrub.valueAsNumber = frame.step;
  }

  async #downloadGif() {
    if (!this.#show) return;
    const { request, fileName } = this.#show;
    this.#gif.disabled = true;
    try {
      download(await (await post("gif", request)).blob(), `${fileName}.gif`);
    } finally {
      this.#gif.disabled = false;
    }
  }
}
