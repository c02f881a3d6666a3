// The line under the views.
import { formatCount, formatValue } from "./format.js";
import { voxelIn } from "./scene.js";

/** @typedef {import("./workspace.js").Workspace} Workspace */

/**
 * The place under the pointer, or else where the slices meet, with the values of its voxel.
 * @param {Workspace} workspace
 */
export function readout({ scene, hovered, cursor, images }) {
  const point = hovered ?? cursor;
  const place = point.map((mm, axis) => `${"xyz"[axis]} ${mm.toFixed(scene.decimals)}`).join("  ");
  const voxel = scene.voxelAt(point);
  const maps = voxel < 0 ? [] : scene.maps;
  const values = maps.map((map) => `${map.name} ${formatValue(map.values[voxel])} ${map.unit}`.trim());
  const background = images.background();
  const value = background?.values[voxelIn(background, point)];
  if (value !== undefined)
    values.push(`${background?.name} ${Number.isInteger(value) ? value : formatValue(value)}`);
  return [`${place} mm`, ...(values.length > 0 ? values : ["outside the image"])].join("      ");
}

/** @param {Workspace} workspace */
export function timing({ lastTracked }) {
  if (!lastTracked?.summary) return "";
  const { seeds = 0, seconds = 0, device } = lastTracked.summary;
  const ms = 1000 * seconds;
  return `Tracked ${formatCount(seeds)} seeds in ${ms.toFixed(ms < 10 ? 1 : 0)} ms on ${device}`;
}
