// The directions on a slice: a stick for a tensor, an arrow for a vector, and the peaks or the whole of an FOD.
import { ask, messageOf } from "../common/server.js";
import { Fibres } from "./fibres.js";
import { FOD_TERMS, GLYPH_FLOATS } from "./fod_painter.js";
import { AXES, cross, moved, otherAxes } from "./vectors.js";

/** @typedef {import("./scene.js").Scene} Scene */
/** @typedef {import("./vectors.js").Vec3} Vec3 */
/** @typedef {"principal" | "peaks" | "fods"} Shape */
/** @typedef {{voxel: number, centre: Vec3}} Place */

/**
 * Strokes are short fibres. `gap` is the millimetres between neighbours.
 * @typedef {{strokes?: Fibres, fods?: Float32Array, gap: number}} Slice
 */

const MOST_A_SIDE = { arrows: 24, sticks: 128, fods: 200 };
/** In gaps, from its centre. Most peaks are weak, so the strong ones may reach a neighbour. */
const REACH = { principal: 0.48, fods: 0.75 };

/**
 * @param {Scene} scene
 * @param {number} axis
 * @param {number} position
 * @param {number} mostASide
 */
function placesOn(scene, axis, position, mostASide) {
  const { origin, spacing } = scene.about;
  const stride = Math.ceil(scene.extent / scene.voxelMm / mostASide);
  const [across, along] = otherAxes(axis);
  const [columns, rows] = [across, along].map((other) => {
    // On voxel centres, where the grid is not oblique.
    const gap = spacing[other] * Math.max(1, Math.round((stride * scene.voxelMm) / spacing[other]));
    const first = origin[other] + gap * Math.ceil((scene.low[other] - origin[other]) / gap);
    return Array.from({ length: 1 + (scene.high[other] - first) / gap }, (_, index) => first + gap * index);
  });
  /** @type {Place[]} */
  const places = [];
  const centre = [position, position, position];
  for (centre[along] of rows) {
    for (centre[across] of columns) {
      const voxel = scene.voxelAt(centre);
      if (scene.isFilled(voxel)) places.push({ voxel, centre: [...centre] });
    }
  }
  return { places, gap: stride * scene.voxelMm };
}

/** @type {(strokes: Fibres, ...ends: Vec3[]) => void} */
function addStroke(strokes, ...ends) {
  for (const [x, y, z] of ends) strokes.addPoint(x, y, z);
  strokes.endFibre();
}

/**
 * @param {Scene} scene
 * @param {number} axis
 * @param {number} position
 * @param {number} size
 * @returns {Slice}
 */
function principalGlyphs(scene, axis, position, size) {
  const arrows = scene.about.kind === "field";
  const { places, gap } = placesOn(scene, axis, position, arrows ? MOST_A_SIDE.arrows : MOST_A_SIDE.sticks);
  const strokes = new Fibres(6 * places.length);
  const { values, high } = scene.maps[0];
  for (const { voxel, centre } of places) {
    const strength = Math.min(values[voxel] / high, 1);
    const half = REACH.principal * size * gap * (arrows ? strength : Math.sqrt(strength));
    const direction = scene.direction(voxel);
    const tip = moved(centre, direction, half);
    addStroke(strokes, moved(centre, direction, -half), tip);
    if (!arrows) continue;
    const sideways = cross(direction, AXES[axis]);
    for (const side of [-0.35, 0.35])
      addStroke(strokes, tip, moved(moved(centre, direction, 0.35 * half), sideways, side * half));
  }
  return { strokes, gap };
}

/** @type {(gap: number, size: number) => number} The millimetres of a strong peak. */
export const fodReach = (gap, size) => REACH.fods * gap * size;

/**
 * The server holds the FODs, and gives those of one slice at a time.
 * @param {Scene} scene
 * @param {number} axis
 * @param {number} position
 * @param {number} size
 * @param {Shape} shape
 * @returns {Promise<Slice>}
 */
async function fodGlyphs(scene, axis, position, size, shape) {
  const { places, gap } = placesOn(scene, axis, position, MOST_A_SIDE.fods);
  const voxels = new Blob([Uint32Array.from(places, ({ voxel }) => voxel)]);
  const values = new Float32Array(await (await ask(`glyphs?of=${shape}`, voxels)).arrayBuffer());
  scene.hasFods = true;
  if (shape === "fods") {
    const fods = new Float32Array(GLYPH_FLOATS * places.length);
    places.forEach(({ centre }, index) => {
      fods.set(values.subarray(FOD_TERMS * index, FOD_TERMS * (index + 1)), GLYPH_FLOATS * index);
      fods.set(centre, GLYPH_FLOATS * index + FOD_TERMS);
    });
    return { fods, gap };
  }
  const strokes = new Fibres(6 * places.length);
  const reach = fodReach(gap, size);
  for (let at = 0; at < values.length; at += 3) {
    const { centre } = places[Math.floor(at / 9)];
    const peak = [values[at], values[at + 1], values[at + 2]];
    if (peak.some(Boolean)) addStroke(strokes, moved(centre, peak, -reach), moved(centre, peak, reach));
  }
  return { strokes, gap };
}

/** Keeps the glyphs of the three slices up to date. */
export class Glyphs {
  error = "";
  /** @type {{key: string, slice?: Slice, waiting: boolean}[]} By axis. */
  #held = [0, 1, 2].map(() => ({ key: "", waiting: false }));

  /** @param {import("./workspace.js").Workspace} workspace */
  constructor(workspace) {
    this.workspace = workspace;
  }

  get busy() {
    return this.#held.some(({ waiting }) => waiting);
  }

  get strokes() {
    return this.#held.flatMap(({ slice }) => slice?.strokes ?? []);
  }

  /** Has them asked for again after a failure. */
  retry() {
    if (this.error) for (const held of this.#held) held.key = "";
    this.workspace.changed();
  }

  /**
   * While an answer is awaited it gives the last one, and asks for no other.
   * @param {number} axis
   */
  on(axis) {
    const { workspace } = this;
    const { scene, cursor, look } = workspace;
    const held = this.#held[axis];
    const key = [look.glyphShape, cursor[axis], look.glyphShape === "fods" || look.glyphSize].join();
    if (held.key === key || held.waiting) return held.slice;
    held.key = key;
    if (look.glyphShape === "principal") {
      this.error = "";
      return (held.slice = principalGlyphs(scene, axis, cursor[axis], look.glyphSize));
    }
    held.waiting = true;
    fodGlyphs(scene, axis, cursor[axis], look.glyphSize, look.glyphShape)
      .then(
        (slice) => ({ slice, error: "" }),
        (error) => ({ slice: undefined, error: messageOf(error) }),
      )
      .then(({ slice, error }) => {
        Object.assign(held, { slice, waiting: false });
        this.error = error;
        workspace.changed();
      });
    return held.slice;
  }
}
