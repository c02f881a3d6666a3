// Which frame is shown, and the pictures that are fetched for it.
import { ask } from "../common/server.js";

/** Requests at once. They hide a tunnel's delay, and leave some of a browser's six connections free. */
const MAX_FETCHES = 4;
const FRAMES_AHEAD = 12;
const KEPT_PICTURES = 64;
/** Pictures a second. A higher speed skips frames. */
export const MAX_PICTURE_RATE = 50;

export class Player {
  frame = 0;
  /** Frames a second. A slow connection lowers it, for each picture is waited for. */
  speed = 10;
  isPlaying = false;
  /** @type {{frame: number, picture: ImageBitmap | null} | null} Behind `frame` while that is on its way. */
  shown = null;
  onChange = () => {};
  /** @type {Map<number, ImageBitmap | null>} Oldest first. Null for a damaged or a dropped frame. */
  #pictures = new Map();
  /** @type {Set<number>} */
  #fetching = new Set();
  #timer = 0;

  /** @param {number} frames */
  constructor(frames) {
    this.frames = frames;
  }

  get isWaiting() {
    return this.shown?.frame !== this.frame;
  }

  /** From one picture to the next while playing. */
  get stride() {
    return Math.ceil(this.speed / MAX_PICTURE_RATE);
  }

  /** @param {number} frame */
  seek(frame) {
    this.frame = Math.min(Math.max(Math.round(frame), 0), this.frames - 1);
    this.update();
  }

  /** @param {number} frame */
  stopAt(frame) {
    this.pause();
    this.seek(frame);
  }

  pause() {
    this.isPlaying = false;
    clearInterval(this.#timer);
    this.onChange();
  }

  play() {
    this.pause();
    this.isPlaying = true;
    this.seek(this.frame === this.frames - 1 ? 0 : this.frame);
    this.#timer = setInterval(() => {
      if (this.frame === this.frames - 1) this.pause();
      else if (!this.isWaiting) this.seek(this.frame + this.stride);
    }, (1000 * this.stride) / this.speed);
  }

  toggle() {
    if (this.isPlaying) this.pause();
    else this.play();
  }

  /** Shows the frame if it is here, and asks for what is missing. */
  update() {
    const picture = this.#pictures.get(this.frame);
    if (picture !== undefined) this.shown = { frame: this.frame, picture };
    const end = Math.min(this.frame + (this.isPlaying ? FRAMES_AHEAD * this.stride : 1), this.frames);
    for (let frame = this.frame; frame < end && this.#fetching.size < MAX_FETCHES; frame += this.stride) {
      if (!this.#pictures.has(frame) && !this.#fetching.has(frame)) this.#fetch(frame);
    }
    this.onChange();
  }

  /** @param {number} frame */
  async #fetch(frame) {
    this.#fetching.add(frame);
    const jpeg = await ask(`picture?frame=${frame}`)
      .then((response) => response.blob())
      .catch(() => null);
    const picture = jpeg && (await createImageBitmap(jpeg).catch(() => null));
    this.#fetching.delete(frame);
    // The heartbeat tells of a server that does not answer, and updates once it is back.
    if (!jpeg) return this.pause();
    this.#pictures.set(frame, picture);
    for (const [old, oldPicture] of this.#pictures) {
      if (this.#pictures.size <= KEPT_PICTURES) break;
      if (old === this.shown?.frame) continue;
      oldPicture?.close();
      this.#pictures.delete(old);
    }
    // While the hand scrubs faster than pictures come, the latest is better than none.
    if (this.isWaiting && !this.isPlaying) this.shown = { frame, picture };
    this.update();
  }

  /** @param {HTMLCanvasElement} canvas */
  paint(canvas) {
    if (!this.shown) return;
    const { picture } = this.shown;
    [canvas.width, canvas.height] = picture ? [picture.width, picture.height] : [512, 512];
    const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    if (picture) return pen.drawImage(picture, 0, 0);
    Object.assign(pen, { fillStyle: "#98a1b0", font: "20px system-ui, sans-serif", textAlign: "center" });
    pen.fillText("This frame is damaged, or was dropped.", 256, 256);
  }
}
