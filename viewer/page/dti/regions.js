// Spheres and boxes: their outlines in a view, and what the pointer does to them.
import { AXES, dot, minus, moved, otherAxes, withAxis } from "./vectors.js";

/** @typedef {import("./vectors.js").Vec3} Vec3 */
/** @typedef {import("./camera.js").View} View */
/** @typedef {"seed" | "include" | "exclude"} Role */
/** @typedef {"sphere" | "box"} Shape */
/** @typedef {{role: Role, shape: Shape, centre: Vec3, half: Vec3}} Region A sphere's radius is `half[0]`. */
/** @typedef {{place: Vec3, drag: (to: Vec3) => Pick<Region, "centre" | "half">}} Handle */

/** @type {Record<Role, {name: string, colour: string}>} */
export const ROLES = {
  seed: { name: "Seed", colour: "#ffd23f" },
  include: { name: "Include", colour: "#3fe0a0" },
  exclude: { name: "Exclude", colour: "#ff5d6c" },
};

/**
 * The radius of a sphere as a view shows it: a 2D view shows only where its slice cuts.
 * @param {Region} sphere
 * @param {View} view
 * @param {Vec3} cursor
 */
export function shownRadius({ centre, half: [radius] }, { axis }, cursor) {
  return axis === null ? radius : Math.sqrt(Math.max(0, radius ** 2 - (centre[axis] - cursor[axis]) ** 2));
}

/**
 * @param {Region} region
 * @param {View} view
 * @param {Vec3} cursor
 */
export function isInView({ shape, centre, half }, { axis }, cursor) {
  return axis === null || Math.abs(centre[axis] - cursor[axis]) < half[shape === "box" ? axis : 0];
}

/**
 * Whether the line of sight through a pixel meets the region.
 * @param {Region} region
 * @param {View} view
 * @param {Vec3} cursor
 * @param {number[]} pixel
 * @param {number} slackPixels
 */
export function covers(region, view, cursor, pixel, slackPixels) {
  if (!isInView(region, view, cursor)) return false;
  const slack = slackPixels / view.pixelsPerMm;
  const offset = minus(view.unproject(pixel, region.centre), region.centre);
  if (region.shape === "sphere") return Math.hypot(...offset) <= shownRadius(region, view, cursor) + slack;
  const spans = region.half.map((half, axis) =>
    [-1, 1].map((side) => (side * (half + slack) - offset[axis]) / view.toward[axis]),
  );
  return (
    Math.max(...spans.map((span) => Math.min(...span))) <= Math.min(...spans.map((span) => Math.max(...span)))
  );
}

/**
 * The six faces of a box, each as its corners in order.
 * @param {Region} box
 */
export function faces({ centre, half }) {
  return [0, 1, 2].flatMap((axis) => {
    const [a, b] = otherAxes(axis);
    return [-1, 1].map((side) => {
      const middle = moved(centre, AXES[axis], side * half[axis]);
      /** @type {(u: number, v: number) => Vec3} */
      const corner = (u, v) => moved(moved(middle, AXES[a], u * half[a]), AXES[b], v * half[b]);
      return { axis, side, middle, corners: [corner(-1, -1), corner(1, -1), corner(1, 1), corner(-1, 1)] };
    });
  });
}

/**
 * How far along a world axis a point moves, when the pointer drags it by `shift` within the view.
 * @param {View} view
 * @param {number} axis
 * @param {Vec3} shift
 */
export function alongAxis(view, axis, shift) {
  return dot(shift, AXES[axis]) / Math.max(1 - view.toward[axis] ** 2, 0.1);
}

/**
 * One on the rim of a sphere, or one on each face of a box but those that look at the eye.
 * @param {Region} region
 * @param {View} view
 * @param {Vec3} cursor
 * @returns {Handle[]}
 */
export function handles(region, view, cursor) {
  if (!isInView(region, view, cursor)) return [];
  const { centre, half } = region;
  if (region.shape === "sphere") {
    const middle = view.axis === null ? centre : withAxis(centre, view.axis, cursor[view.axis]);
    const place = moved(middle, view.right, shownRadius(region, view, cursor));
    return [{ place, drag: (to) => ({ centre, half: Array(3).fill(Math.hypot(...minus(to, centre))) }) }];
  }
  return faces(region)
    .filter(({ axis }) => Math.abs(view.toward[axis]) < 0.9)
    .map(({ axis, side, middle }) => ({
      place: middle,
      drag: (to) => {
        // The opposite face stays where it is.
        const growth = Math.max((side * alongAxis(view, axis, minus(to, middle))) / 2, -half[axis]);
        return { centre: moved(centre, AXES[axis], side * growth), half: moved(half, AXES[axis], growth) };
      },
    }));
}
