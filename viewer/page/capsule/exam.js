// The exam's result, and the corrections that are being made to it.
import { ask, messageOf } from "../common/server.js";

/** @typedef {"stomach" | "small_bowel" | "colon"} BarrierKey */
/** @typedef {Partial<Record<BarrierKey, number | null>>} Corrections Null: the zone is not in the exam. */
/** @typedef {Record<"gastric" | "small_bowel" | "total", number | null>} Transits */

/**
 * @typedef {object} Segments As in segments.json.
 * @property {Record<BarrierKey, number | null>} first_frame
 * @property {Record<BarrierKey, number | null>} automatic_first_frame
 * @property {Record<BarrierKey, [number, number] | null>} near_best_range
 * @property {Record<BarrierKey, boolean>} corrected
 * @property {Transits} transit_time_s
 * @property {Transits} transit_frames
 * @property {Record<keyof Transits, boolean>} transit_is_lower_bound
 * @property {boolean} colon_reached
 */

/**
 * @typedef {object} ServerState
 * @property {string} name
 * @property {number} frames
 * @property {string} stage
 * @property {number} shareDone
 * @property {string} failure
 * @property {string[]} warnings
 * @property {number} revision
 * @property {Segments | null} segments
 */

/** Zone 1 first, in the colours of the report. */
export const ZONES = [
  { name: "Oesophagus", colour: "#0072b2" },
  { name: "Stomach", colour: "#d55e00" },
  { name: "Small bowel", colour: "#009e73" },
  { name: "Colon", colour: "#cc79a7" },
];

/** @type {BarrierKey[]} Barrier i begins ZONES[i + 1]. */
export const BARRIERS = ["stomach", "small_bowel", "colon"];

const POLL_MS = 250;

/** @returns {Promise<ServerState>} */
export async function serverState() {
  return (await ask("state")).json();
}

/** @param {Segments} segments */
function correctionsOf({ corrected, first_frame }) {
  return Object.fromEntries(BARRIERS.filter((key) => corrected[key]).map((key) => [key, first_frame[key]]));
}

/** What is known of each frame. */
class FrameTable {
  /**
   * @param {ArrayBuffer} bytes
   * @param {number} frames
   */
  constructor(bytes, frames) {
    this.times = new Float64Array(bytes, 0, frames);
    this.startTime = this.times.find(Number.isFinite) ?? 0;
    this.scores = new Float32Array(bytes, 8 * frames, 4 * frames);
    /** 0 for a frame without one. */
    this.zones = new Uint8Array(bytes, 24 * frames, frames);
    /** Empty where the scores are another program's. */
    this.colours = new Uint8Array(bytes, 25 * frames);
  }
}

export class Exam {
  /** @type {FrameTable | null} */
  table = null;
  /** @type {Segments | null} With the corrections so far, saved or not. */
  segments = null;
  /** @type {{key: BarrierKey, frame: number} | null} */
  dragged = null;
  error = "";
  notice = "";
  /** Changes that the server has yet to answer. */
  pending = 0;
  onChange = () => {};
  /** They go one at a time, so each builds on the last. */
  #queue = Promise.resolve();

  /** @param {ServerState} state */
  constructor(state) {
    this.state = state;
    this.frames = state.frames;
  }

  /** Follows the segmenting, if that is still going on. */
  async load() {
    while (!this.state.segments && !this.state.failure) {
      await new Promise((wake) => setTimeout(wake, POLL_MS));
      // The heartbeat tells of a server that does not answer.
      this.state = await serverState().catch(() => this.state);
      this.onChange();
    }
    if (!this.state.segments) return;
    this.table = new FrameTable(await (await ask("table")).arrayBuffer(), this.frames);
    this.segments = this.state.segments;
    this.onChange();
  }

  get isUnsaved() {
    const [now, saved] = [this.segments, this.state.segments].map((of) => JSON.stringify(of && correctionsOf(of)));
    return this.segments !== null && now !== saved;
  }

  /** @param {BarrierKey} key */
  firstFrame(key) {
    return this.dragged?.key === key ? this.dragged.frame : (this.segments?.first_frame[key] ?? null);
  }

  /**
   * A place in ZONES.
   * @param {number} frame
   */
  sectionOf(frame) {
    return Math.max(...BARRIERS.map((key, index) => (frame >= (this.firstFrame(key) ?? Infinity) ? index + 1 : 0)));
  }

  /**
   * Moves a barrier on the page alone, no further than leaves each of its neighbours' zones a frame.
   * @param {BarrierKey} key
   * @param {number} frame
   */
  drag(key, frame) {
    const index = BARRIERS.indexOf(key);
    const earliest = Math.max(-1, ...BARRIERS.slice(0, index).map((other) => this.firstFrame(other) ?? -1)) + 1;
    const latest = Math.min(this.frames, ...BARRIERS.slice(index + 1).map((other) => this.firstFrame(other) ?? Infinity)) - 1;
    this.dragged = { key, frame: Math.min(Math.max(frame, earliest), latest) };
    return this.dragged.frame;
  }

  /**
   * @param {BarrierKey} key
   * @param {number | null | undefined} frame Undefined takes the correction back.
   */
  correct(key, frame) {
    const { dragged } = this;
    return this.#change(async (segments) => {
      try {
        const corrections = { ...correctionsOf(segments), [key]: frame };
        this.segments = await (await ask("preview", { corrections })).json();
      } finally {
        if (this.dragged === dragged) this.dragged = null;
      }
    });
  }

  save() {
    const followsChange = this.pending > 0;
    return this.#change(async (segments, earlierError) => {
      // A frame that was typed just before, and refused, must not seem saved.
      if (followsChange && earlierError) throw new Error(earlierError);
      if (!this.isUnsaved) return void (this.notice = "There is nothing new to save.");
      const asked = { corrections: correctionsOf(segments), revision: this.state.revision };
      const { revision, copies } = await (await ask("save", asked)).json();
      this.state = { ...this.state, revision, segments };
      this.notice = copies.length ? `Saved. Your own edits are kept in ${copies.join(" and ")}.` : "Saved.";
    });
  }

  /** @param {(segments: Segments, earlierError: string) => Promise<void>} work */
  #change(work) {
    this.pending += 1;
    this.onChange();
    this.#queue = this.#queue.then(async () => {
      const earlierError = this.error;
      this.error = this.notice = "";
      if (this.segments) await work(this.segments, earlierError).catch((error) => (this.error = messageOf(error)));
      this.pending -= 1;
      this.onChange();
    });
    return this.#queue;
  }
}
