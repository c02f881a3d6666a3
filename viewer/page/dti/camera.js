// Every view is orthographic, so a millimetre is the same length all over it and a sphere is a circle.
import { AXES, clamp, cross, dot, minus, moved, times, toMatrix } from "./vectors.js";

/** @typedef {import("./vectors.js").Vec3} Vec3 */

export class Camera {
  right = AXES[0];
  up = AXES[1];
  /** From the scene to the eye. */
  toward = AXES[2];
  /** Degrees from the front round the subject's left, and above the horizon. */
  azimuth = 0;
  elevation = 0;

  /**
   * @param {Vec3} centre
   * @param {number} reach Millimetres from the centre to the nearer edge of the view.
   */
  constructor(centre, reach) {
    this.home = { centre, reach };
    this.centre = centre;
    this.reach = reach;
  }

  /**
   * @param {number} azimuth
   * @param {number} elevation
   */
  orbit(azimuth, elevation) {
    this.azimuth = azimuth;
    this.elevation = clamp(elevation, -90, 90);
    const [turn, tilt] = [azimuth, this.elevation].map((degrees) => (degrees * Math.PI) / 180);
    this.right = [-Math.cos(turn), -Math.sin(turn), 0];
    this.toward = [-Math.sin(turn) * Math.cos(tilt), Math.cos(turn) * Math.cos(tilt), Math.sin(tilt)];
    this.up = cross(this.toward, this.right);
  }

  /**
   * Looks along a world axis.
   * @param {number} axis
   * @param {boolean} radiological Whether the subject's left is on the right.
   */
  faceSlice(axis, radiological) {
    this.right = axis === 0 ? times(AXES[1], -1) : times(AXES[0], radiological ? -1 : 1);
    this.up = AXES[axis === 2 ? 1 : 2];
    this.toward = cross(this.right, this.up);
  }

  /**
   * @param {number} factor
   * @param {Vec3} anchor Stays where it is on the screen.
   */
  zoom(factor, anchor) {
    const reach = clamp(this.reach / factor, this.home.reach / 50, this.home.reach * 5);
    this.centre = moved(anchor, minus(this.centre, anchor), reach / this.reach);
    this.reach = reach;
  }

  fit() {
    ({ centre: this.centre, reach: this.reach } = this.home);
  }
}

/** What a camera sees in a rectangle of CSS pixels, with y downwards. */
export class View {
  /**
   * @param {Camera} camera
   * @param {number} width
   * @param {number} height
   * @param {number | null} axis The world axis that a 2D view cuts; null in the 3D view.
   */
  constructor(camera, width, height, axis) {
    this.right = camera.right;
    this.up = camera.up;
    this.toward = camera.toward;
    this.centre = camera.centre;
    this.width = width;
    this.height = height;
    this.axis = axis;
    this.pixelsPerMm = Math.min(width, height) / 2 / camera.reach;
  }

  /** @param {Vec3} direction */
  projectDirection(direction) {
    return [dot(direction, this.right), -dot(direction, this.up)];
  }

  /** @param {Vec3} point */
  project(point) {
    const [x, y] = this.projectDirection(minus(point, this.centre));
    return [this.width / 2 + x * this.pixelsPerMm, this.height / 2 + y * this.pixelsPerMm];
  }

  /**
   * The point under a pixel that is as far from the eye as `level` is.
   * @param {number[]} pixel
   * @param {Vec3} level
   */
  unproject([x, y], level = this.centre) {
    const across = moved(this.centre, this.right, (x - this.width / 2) / this.pixelsPerMm);
    const flat = moved(across, this.up, (this.height / 2 - y) / this.pixelsPerMm);
    return moved(flat, this.toward, dot(minus(level, this.centre), this.toward));
  }

  /**
   * From world to clip space. Only what is within `depth` millimetres of `level` is drawn.
   * @param {Vec3} level
   * @param {number} depth
   */
  matrix(level, depth) {
    /** @type {(direction: Vec3, origin: Vec3, scale: number) => number[]} */
    const row = (direction, origin, scale) => [...times(direction, scale), -dot(direction, origin) * scale];
    return toMatrix([
      row(this.right, this.centre, (2 * this.pixelsPerMm) / this.width),
      row(this.up, this.centre, (2 * this.pixelsPerMm) / this.height),
      row(this.toward, level, -1 / depth),
    ]);
  }
}
