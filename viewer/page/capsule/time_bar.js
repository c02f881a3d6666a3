// A stretch of the exam from left to right, a frame after a frame: the sections with their barriers, the colour
// bar, the frames' own zones, and the times.
import { BARRIERS, ZONES } from "./exam.js";
import { timeText } from "./words.js";

/** @typedef {import("./exam.js").Exam} Exam */
/** @typedef {import("./exam.js").BarrierKey} BarrierKey */

// In CSS pixels.
const MARGIN = 14;
const SECTIONS_HEIGHT = 24;
const LABELS_HEIGHT = 18;
const HANDLE_WIDTH = 10;
const LABEL_SPACING = 90;

export class TimeBar {
  /** The first frame in view. */
  first = 0;
  /** While a hand is on the bar, it must not move under it. */
  isHeld = false;
  /** The colour bar and the zones, which take long to draw and seldom change. */
  #strips = document.createElement("canvas");
  #stripsShow = "";

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {Exam} exam
   * @param {import("./player.js").Player} player
   * @param {number} count Frames in view.
   */
  constructor(canvas, exam, player, count) {
    this.canvas = canvas;
    this.exam = exam;
    this.player = player;
    this.count = Math.min(count, exam.frames);
    canvas.addEventListener("pointerdown", (event) => event.button === 0 && this.#grab(event));
    canvas.addEventListener("pointermove", (event) => {
      if (!this.isHeld) canvas.style.cursor = this.#handleAt(event) ? "ew-resize" : "";
    });
  }

  /** @param {number} frame */
  centreOn(frame) {
    this.first = Math.min(Math.max(frame - Math.floor(this.count / 2), 0), this.exam.frames - this.count);
  }

  get #width() {
    return Math.max(this.canvas.clientWidth - 2 * MARGIN, 1);
  }

  /**
   * The frame's left edge.
   * @param {number} frame
   */
  #xOf(frame) {
    return MARGIN + ((frame - this.first) / this.count) * this.#width;
  }

  /** @param {PointerEvent} event */
  #handleAt({ offsetX, offsetY }) {
    if (offsetY > SECTIONS_HEIGHT) return undefined;
    /** @param {BarrierKey} key */
    const distance = (key) => Math.abs(this.#xOf(this.exam.firstFrame(key) ?? Infinity) - offsetX);
    return BARRIERS.filter((key) => distance(key) <= HANDLE_WIDTH).sort((a, b) => distance(a) - distance(b))[0];
  }

  /** @param {PointerEvent} down */
  #grab(down) {
    const { canvas, exam, player } = this;
    const key = this.#handleAt(down);
    const start = key && exam.firstFrame(key);
    const framesPerPixel = this.count / this.#width;
    /** @param {PointerEvent} event */
    const follow = ({ offsetX }) => {
      // A barrier goes by the hand's movement, so that a mere click leaves it on its frame.
      if (key) player.stopAt(exam.drag(key, Number(start) + Math.round((offsetX - down.offsetX) * framesPerPixel)));
      else player.seek(Math.floor(this.first + (offsetX - MARGIN) * framesPerPixel));
    };
    const release = () => {
      canvas.removeEventListener("pointermove", follow);
      this.isHeld = false;
      if (key && exam.firstFrame(key) !== start) exam.correct(key, exam.firstFrame(key));
      else exam.dragged = null;
      exam.onChange();
    };
    this.isHeld = true;
    canvas.setPointerCapture(down.pointerId);
    canvas.addEventListener("pointermove", follow);
    canvas.addEventListener("lostpointercapture", release, { once: true });
    follow(down);
  }

  /** @param {TimeBar} [inner] A bar whose stretch is marked on this one. */
  paint(inner) {
    const { canvas, exam } = this;
    const height = canvas.clientHeight;
    canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
    canvas.height = Math.round(height * devicePixelRatio);
    const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    pen.scale(devicePixelRatio, devicePixelRatio);
    Object.assign(pen, { font: "11.5px system-ui, sans-serif", textAlign: "center", textBaseline: "middle" });
    const bottom = height - LABELS_HEIGHT;
    /** @type {(from: number, to: number, top: number, end: number, colour: string) => number[]} */
    const fillFrames = (from, to, top, end, colour) => {
      const [left, right] = [from, to].map((frame) => this.#xOf(Math.min(Math.max(frame, this.first), this.first + this.count)));
      pen.fillStyle = colour;
      pen.fillRect(left, top, right - left, end - top);
      return [left, right];
    };

    fillFrames(0, exam.frames, SECTIONS_HEIGHT + 2, bottom, "#252a33");
    pen.imageSmoothingEnabled = false;
    pen.drawImage(this.#currentStrips(), MARGIN, SECTIONS_HEIGHT + 2, this.#width, bottom - SECTIONS_HEIGHT - 2);
    for (let zone = ZONES.length - 1, end = exam.frames; exam.segments && zone >= 0; --zone) {
      const from = zone === 0 ? 0 : exam.firstFrame(BARRIERS[zone - 1]);
      if (from === null) continue;
      const [left, right] = fillFrames(from, end, 3, SECTIONS_HEIGHT - 3, ZONES[zone].colour);
      pen.fillStyle = "white";
      if (pen.measureText(ZONES[zone].name).width + 2 * HANDLE_WIDTH < right - left) {
        pen.fillText(ZONES[zone].name, (left + right) / 2, SECTIONS_HEIGHT / 2);
      }
      end = from;
    }
    for (const key of BARRIERS) {
      const near = exam.segments?.near_best_range[key];
      if (near) fillFrames(near[0], near[1], SECTIONS_HEIGHT - 3, SECTIONS_HEIGHT + 2, "#dfe3ea");
      this.#paintBarrier(pen, key, bottom);
    }
    if (inner && inner.count < this.count) fillFrames(inner.first, inner.first + inner.count, bottom, bottom + 3, "#62b0ff");
    this.#paintLabels(pen, bottom);
    const playhead = this.#xOf(this.player.frame + 0.5);
    for (const [colour, half] of /** @type {const} */ ([["black", 2], ["#62b0ff", 1]])) {
      pen.fillStyle = colour;
      pen.fillRect(playhead - half, SECTIONS_HEIGHT, 2 * half, bottom + 3 - SECTIONS_HEIGHT);
    }
  }

  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {BarrierKey} key
   * @param {number} bottom
   */
  #paintBarrier(pen, key, bottom) {
    const frame = this.exam.firstFrame(key);
    const automatic = this.exam.segments?.automatic_first_frame[key] ?? null;
    pen.fillStyle = "white";
    for (let y = 3; automatic !== null && automatic !== frame && y < bottom - 3; y += 6) {
      pen.fillRect(this.#xOf(automatic) - 0.5, y, 1, 3);
    }
    if (frame === null) return;
    const x = this.#xOf(frame);
    pen.fillRect(x - 1, 0, 2, bottom);
    pen.fillRect(x - HANDLE_WIDTH / 2, 0, HANDLE_WIDTH, SECTIONS_HEIGHT);
    pen.fillStyle = "#181b21";
    for (const offset of [-2, 1]) pen.fillRect(x + offset, 7, 1, SECTIONS_HEIGHT - 14);
  }

  /**
   * Times, or frame numbers where there are none.
   * @param {CanvasRenderingContext2D} pen
   * @param {number} top
   */
  #paintLabels(pen, top) {
    const least = Math.max((LABEL_SPACING * this.count) / this.#width, 1);
    const power = 10 ** Math.floor(Math.log10(least));
    const step = power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
    pen.fillStyle = "#98a1b0";
    for (let frame = Math.ceil(this.first / step) * step; frame < this.first + this.count; frame += step) {
      const x = this.#xOf(frame + 0.5);
      const text = timeText(this.exam, frame) || String(frame);
      const reach = pen.measureText(text).width / 2 + 2;
      pen.fillRect(x - 0.5, top, 1, 4);
      pen.fillText(text, Math.min(Math.max(x, reach), this.canvas.clientWidth - reach), top + 11);
    }
  }

  /** A column a pixel, or a frame if they are fewer: the mean colour, and under it the zones by their shares. */
  #currentStrips() {
    const { table } = this.exam;
    const columns = Math.min(this.count, Math.round(this.#width * devicePixelRatio));
    const wanted = `${this.first} ${this.count} ${columns}`;
    if (!table || wanted === this.#stripsShow) return this.#strips;
    this.#stripsShow = wanted;
    Object.assign(this.#strips, { width: columns, height: 100 });
    const pen = /** @type {CanvasRenderingContext2D} */ (this.#strips.getContext("2d"));
    const zonesTop = table.colours.length ? 62 : 0;
    for (let column = 0; column < columns; ++column) {
      const [from, to] = [column, column + 1].map((edge) => this.first + Math.floor((edge * this.count) / columns));
      const counts = [0, 0, 0, 0];
      const sums = [0, 0, 0];
      for (let frame = from; frame < to; ++frame) {
        if (table.zones[frame] === 0) continue;
        counts[table.zones[frame] - 1] += 1;
        for (let channel = 0; zonesTop && channel < 3; ++channel) sums[channel] += table.colours[3 * frame + channel];
      }
      const scored = counts.reduce((a, b) => a + b);
      if (scored === 0) continue;
      pen.fillStyle = `rgb(${sums.map((sum) => Math.round(sum / scored)).join(" ")})`;
      if (zonesTop) pen.fillRect(column, 0, 1, zonesTop - 3);
      let below = scored;
      counts.forEach((count, zone) => {
        // Each covers the lower part of the one before it.
        const top = 100 - Math.round(((100 - zonesTop) * below) / scored);
        pen.fillStyle = ZONES[zone].colour;
        if (count > 0) pen.fillRect(column, top, 1, 100 - top);
        below -= count;
      });
    }
    return this.#strips;
  }
}
