// The image that the server holds: its geometry, and maps of it to show.
import { ask } from "../common/server.js";
import { clamp, minus, moved, transformed } from "./vectors.js";

/** @typedef {import("./vectors.js").Vec3} Vec3 */
/** @typedef {import("./bundle.js").Settings} Settings */

/** @typedef {{size: number[], world_to_voxel: number[][], bounds: Vec3[]}} Grid */

/**
 * @typedef {object} OfferedImage
 * @property {string} name
 * @property {number} volumes
 * @property {boolean} is_region Whether it is a mask or holds labels.
 * @property {number | null} label The one with which a new region starts.
 * @property {number[]} b_values Empty unless it is a scan.
 */

/**
 * @typedef {object} Description
 * @property {string} name
 * @property {"scan" | "tensor" | "fod" | "field" | "maps"} kind A scan has both tensors and FODs.
 * @property {boolean} deconvolves Whether its FODs are still to be made, and not only read.
 * @property {number[]} size
 * @property {number[][]} world_to_voxel
 * @property {Vec3} origin The centre of the first voxel.
 * @property {Vec3} spacing Millimetres between voxels, near enough along each world axis.
 * @property {Vec3[]} bounds The lowest and the highest corner of what is not empty.
 * @property {{name: string, unit: string, high: number}[]} maps The first is the strength of a direction.
 * @property {{centre: Vec3, radius: number}} seed
 * @property {Settings} settings Of the first bundle.
 * @property {Record<string, {settings: Settings, limits: Record<string, number>}>} algorithms For each that
 *   the image allows, its defaults and the most that each may be.
 * @property {string[]} formats
 * @property {import("./files.js").FibreFile[]} files Those of the folder and of the command line.
 * @property {OfferedImage[]} images
 * @property {boolean} shows_first_image
 */

export const DIRECTION = "Direction";
export const OWN_COLOURS = "Bundle";

/**
 * The index of the voxel that holds a point, or -1.
 * @param {Grid} grid
 * @param {Vec3} point
 */
export function voxelIn({ size, world_to_voxel }, point) {
  const voxel = transformed(world_to_voxel, point).map(Math.round);
  if (!voxel.every((index, axis) => index >= 0 && index < size[axis])) return -1;
  return voxel[0] + size[0] * (voxel[1] + size[1] * voxel[2]);
}

export class Scene {
  /**
   * @param {Description} about
   * @param {ArrayBuffer} volumes Each map as float32, then a unit vector a voxel as three int8.
   */
  constructor(about, volumes) {
    this.about = about;
    /** A scan has none until the server has first been asked for them. */
    this.hasFods = about.kind === "fod";
    this.awaitingFods = about.deconvolves ? "Deconvolving the scan…" : "Reading the FODs…";
    this.voxels = about.size[0] * about.size[1] * about.size[2];
    this.maps = about.maps.map((map, index) => ({
      ...map,
      values: new Float32Array(volumes, 4 * this.voxels * index, this.voxels),
    }));
    this.directions = new Int8Array(volumes, 4 * this.voxels * this.maps.length);
    this.low = about.bounds[0];
    this.high = about.bounds[1];
    this.sides = minus(this.high, this.low);
    this.centre = moved(this.low, this.sides, 0.5);
    this.extent = Math.max(...this.sides);
    this.voxelMm = Math.min(...about.spacing);
    /** Decimals that tell a tenth of a voxel. */
    this.decimals = clamp(Math.ceil(1 - Math.log10(this.voxelMm)), 0, 12);
  }

  static async load() {
    const [about, volumes] = await Promise.all([ask("scene"), ask("volumes")]);
    return new Scene(await about.json(), await volumes.arrayBuffer());
  }

  /** @param {number} mm */
  rounded(mm) {
    return Number(mm.toFixed(this.decimals));
  }

  /** @param {Vec3} point */
  confined(point) {
    return point.map((value, axis) => this.rounded(clamp(value, this.low[axis], this.high[axis])));
  }

  /** @param {Vec3} point */
  voxelAt(point) {
    return voxelIn(this.about, point);
  }

  /** @param {number} voxel */
  isFilled(voxel) {
    return voxel >= 0 && this.maps.some((map) => map.values[voxel] !== 0);
  }

  /** @param {number} voxel */
  direction(voxel) {
    return [0, 1, 2].map((axis) => this.directions[3 * voxel + axis] / 127);
  }

  /**
   * RGBA a voxel: a map in grey, or the directions in colour. Empty voxels are transparent.
   * @param {string} layer
   */
  colours(layer) {
    const { values, high } = this.maps.find((map) => map.name === layer) ?? this.maps[0];
    const colours = new Uint8ClampedArray(4 * this.voxels);
    for (let voxel = 0; voxel < this.voxels; ++voxel) {
      if (!this.isFilled(voxel)) continue;
      const level = 255 * Math.min(values[voxel] / high, 1);
      for (let axis = 0; axis < 3; ++axis) {
        const share = layer === DIRECTION ? Math.abs(this.directions[3 * voxel + axis]) / 127 : 1;
        colours[4 * voxel + axis] = level * share;
      }
      colours[4 * voxel + 3] = 255;
    }
    return new Uint8Array(colours.buffer);
  }
}
