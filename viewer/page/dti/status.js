// The line under the views.
import { formatCount, formatValue } from "./format.js";

/** @typedef {import("./workspace.js").Workspace} Workspace */

/**
 * The place under the pointer, or else where the slices meet, with the values of its voxel.
 * @param {Workspace} workspace
 */
export function readout({ scene, hovered, cursor }) {
  const point = hovered ?? cursor;
  const place = point.map((mm, axis) => `${"xyz"[axis]} ${mm.toFixed(scene.decimals)}`).join("  ");
  const voxel = scene.voxelAt(point);
  if (voxel < 0) return `${place} mm      outside the image`;
  const values = scene.maps.map((map) => `${map.name} ${formatValue(map.values[voxel])} ${map.unit}`.trim());
  return [`${place} mm`, ...values].join("      ");
}

/** @param {Workspace} workspace */
export function timing({ lastTracked }) {
  if (!lastTracked?.summary) return "";
  const { seeds = 0, seconds = 0, device } = lastTracked.summary;
  const ms = 1000 * seconds;
  return `Tracked ${formatCount(seeds)} seeds in ${ms.toFixed(ms < 10 ? 1 : 0)} ms on ${device}`;
}
