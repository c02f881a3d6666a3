// Fibres as the page holds them. viewer/dti/fibre_message.hpp describes how they travel.

/**
 * @typedef {object} Summary
 * @property {number} fibres
 * @property {number} shown Fewer than `fibres` where they are too many to draw.
 * @property {number} shown_points
 * @property {number} mean_length_mm
 * @property {number | null} mean_value Of the first map, over all points.
 * @property {number} [total] Of the file that they were chosen from.
 * @property {boolean} [is_sample] Whether they were chosen from only a part of it.
 * @property {number} [seeds]
 * @property {number} [seconds]
 * @property {string} [device]
 */

/** Points are kept in rows of this many, as their texture is. */
export const ROW_POINTS = 2048;

export class Fibres {
  /** Where each fibre begins, and then where the last one ends. */
  offsets = [0];
  pointCount = 0;

  /** @param {number} capacity In points. */
  constructor(capacity) {
    /** x, y, z and the tangent, whose three bytes make a whole number that a float holds exactly. */
    this.points = new Float32Array(4 * ROW_POINTS * Math.max(1, Math.ceil(capacity / ROW_POINTS)));
  }

  /**
   * @param {number} x
   * @param {number} y
   * @param {number} z
   */
  addPoint(x, y, z) {
    const at = 4 * this.pointCount++;
    this.points[at] = x;
    this.points[at + 1] = y;
    this.points[at + 2] = z;
  }

  /** Makes a fibre of the points added since the last one. */
  endFibre() {
    const { points } = this;
    const first = 4 * this.offsets[this.offsets.length - 1];
    const last = 4 * (this.pointCount - 1);
    for (let at = first; at <= last; at += 4) {
      const before = Math.max(at - 4, first);
      const after = Math.min(at + 4, last);
      const x = points[after] - points[before];
      const y = points[after + 1] - points[before + 1];
      const z = points[after + 2] - points[before + 2];
      const scale = 127 / (Math.sqrt(x * x + y * y + z * z) || 1);
      points[at + 3] = (x * scale + 128.5) | ((y * scale + 128.5) << 8) | ((z * scale + 128.5) << 16);
    }
    this.offsets.push(this.pointCount);
  }
}

/**
 * The JSON that a binary reply starts with, and where the rest begins.
 * @param {ArrayBuffer} message
 */
export function splitMessage(message) {
  const [bytes] = new Uint32Array(message, 0, 1);
  return { head: JSON.parse(new TextDecoder().decode(new Uint8Array(message, 4, bytes))), start: 4 + bytes };
}

/** @param {ArrayBuffer} message */
export function decodeFibres(message) {
  /** @type {{head: Summary, start: number}} */
  const { head: summary, start } = splitMessage(message);
  const fibres = new Fibres(summary.shown_points);
  for (let block = start; block < message.byteLength; ) {
    const [fibreCount, pointCount] = new Uint32Array(message, block, 2);
    const [x, y, z, unit] = new Float32Array(message, block + 8, 4);
    const steps = new Uint16Array(message, block + 24 + 4 * fibreCount, 3 * pointCount);
    let at = 0;
    for (const length of new Uint32Array(message, block + 24, fibreCount)) {
      for (const end = at + 3 * length; at < end; at += 3) {
        fibres.addPoint(x + unit * steps[at], y + unit * steps[at + 1], z + unit * steps[at + 2]);
      }
      fibres.endFibre();
    }
    block = 4 * Math.ceil((steps.byteOffset + steps.byteLength) / 4);
  }
  return { summary, fibres };
}
