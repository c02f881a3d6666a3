// What lies under a pixel.
import { dot, minus, moved } from "./vectors.js";

/** @typedef {import("./camera.js").View} View */
/** @typedef {import("./workspace.js").Workspace} Workspace */
/** @typedef {import("./vectors.js").Vec3} Vec3 */

const FIBRE_REACH_PIXELS = 3;
/** Of each bundle, so that hovering stays quick over a whole brain. */
const MOST_POINTS_SEARCHED = 500_000;

/**
 * The nearest slice of the 3D view, where it is not empty.
 * @param {View} view
 * @param {Workspace} workspace
 * @param {number[]} pixel
 */
export function sliceAt(view, { scene, look, cursor }, pixel) {
  const from = view.unproject(pixel);
  return [0, 1, 2]
    .filter((axis) => look.slices[axis] && Math.abs(view.toward[axis]) > 1e-3)
    .map((axis) => ({
      axis,
      point: moved(from, view.toward, (cursor[axis] - from[axis]) / view.toward[axis]),
    }))
    .filter(({ point }) => scene.isFilled(scene.voxelAt(point)))
    .sort((a, b) => dot(minus(b.point, a.point), view.toward))
    .at(0);
}

/**
 * In a 2D view, the point of its slice. In the 3D view, that of the nearest slice or fibre, if any.
 * @param {View} view
 * @param {Workspace} workspace
 * @param {number[]} pixel
 * @returns {Vec3 | undefined}
 */
export function pointAt(view, workspace, pixel) {
  if (view.axis !== null) return view.unproject(pixel, workspace.cursor);
  let nearest = sliceAt(view, workspace, pixel)?.point;
  const from = view.unproject(pixel);
  let nearestDepth = nearest ? dot(minus(nearest, from), view.toward) : -Infinity;
  const reach = FIBRE_REACH_PIXELS / view.pixelsPerMm;
  const [towardX, towardY, towardZ] = view.toward;
  const shown = workspace.bundles.flatMap((bundle) => (bundle.visible ? bundle.fibres : []));
  for (const { points, pointCount } of shown) {
    for (let at = 0; at < 4 * Math.min(pointCount, MOST_POINTS_SEARCHED); at += 4) {
      const x = points[at] - from[0];
      const y = points[at + 1] - from[1];
      const z = points[at + 2] - from[2];
      const depth = x * towardX + y * towardY + z * towardZ;
      if (depth <= nearestDepth || x * x + y * y + z * z - depth * depth > reach * reach) continue;
      nearestDepth = depth;
      nearest = [...points.subarray(at, at + 3)];
    }
  }
  return nearest;
}
