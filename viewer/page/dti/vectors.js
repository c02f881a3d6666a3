/** @typedef {number[]} Vec3 Positions are world RAS millimetres. */

export const AXES = [
  [1, 0, 0],
  [0, 1, 0],
  [0, 0, 1],
];

/** @type {(a: Vec3, b: Vec3) => Vec3} */
export const minus = (a, b) => [a[0] - b[0], a[1] - b[1], a[2] - b[2]];

/** @type {(a: Vec3, factor: number) => Vec3} */
export const times = (a, factor) => [a[0] * factor, a[1] * factor, a[2] * factor];

/** @type {(from: Vec3, direction: Vec3, distance: number) => Vec3} */
export const moved = (from, direction, distance) =>
  from.map((value, axis) => value + direction[axis] * distance);

/** @type {(a: Vec3, b: Vec3) => number} */
export const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];

/** @type {(a: Vec3, b: Vec3) => Vec3} */
export const cross = (a, b) => [
  a[1] * b[2] - a[2] * b[1],
  a[2] * b[0] - a[0] * b[2],
  a[0] * b[1] - a[1] * b[0],
];

/** @type {(a: Vec3, axis: number, value: number) => Vec3} */
export const withAxis = (a, axis, value) => a.map((old, index) => (index === axis ? value : old));

/** @type {(axis: number) => number[]} */
export const otherAxes = (axis) => [0, 1, 2].filter((other) => other !== axis);

/** @type {(rows: number[][], point: Vec3) => Vec3} An affine map, given as three rows of four. */
export const transformed = (rows, point) => rows.map((row) => dot(row, point) + row[3]);

/** @type {(rows: number[][]) => number[]} The same map as WebGL's 4×4 matrix, by columns. */
export const toMatrix = (rows) =>
  [0, 1, 2, 3].flatMap((at) => [...rows.map((row) => row[at]), at === 3 ? 1 : 0]);

/** @type {(value: number, low: number, high: number) => number} */
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
