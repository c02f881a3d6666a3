// The field's directions on a slice, as short fibres: a stick for a tensor, an arrow for a vector.
import { Fibres } from "./fibres.js";
import { AXES, cross, moved, otherAxes } from "./vectors.js";

const MOST_STICKS_A_SIDE = 128;
const MOST_ARROWS_A_SIDE = 24;

/**
 * @param {import("./scene.js").Scene} scene
 * @param {number} axis
 * @param {number} position
 */
export function sliceGlyphs(scene, axis, position) {
  const { origin, spacing, kind } = scene.about;
  const arrows = kind === "field";
  const stride = Math.ceil(scene.extent / scene.voxelMm / (arrows ? MOST_ARROWS_A_SIDE : MOST_STICKS_A_SIDE));
  const [across, along] = otherAxes(axis);
  const [columns, rows] = [across, along].map((other) => {
    // On voxel centres, where the grid is not oblique.
    const gap = spacing[other] * Math.max(1, Math.round((stride * scene.voxelMm) / spacing[other]));
    const first = origin[other] + gap * Math.ceil((scene.low[other] - origin[other]) / gap);
    return Array.from({ length: 1 + (scene.high[other] - first) / gap }, (_, index) => first + gap * index);
  });

  const glyphs = new Fibres(6 * columns.length * rows.length);
  /** @param {number[][]} ends */
  const addStroke = (...ends) => {
    for (const [x, y, z] of ends) glyphs.addPoint(x, y, z);
    glyphs.endFibre();
  };
  const { values, high } = scene.maps[0];
  const centre = [position, position, position];
  for (centre[along] of rows) {
    for (centre[across] of columns) {
      const voxel = scene.voxelAt(centre);
      if (!scene.isFilled(voxel)) continue;
      const strength = Math.min(values[voxel] / high, 1);
      const half = 0.48 * stride * scene.voxelMm * (arrows ? strength : Math.sqrt(strength));
      const direction = scene.direction(voxel);
      const tip = moved(centre, direction, half);
      addStroke(moved(centre, direction, -half), tip);
      if (!arrows) continue;
      const sideways = cross(direction, AXES[axis]);
      for (const side of [-0.35, 0.35])
        addStroke(tip, moved(moved(centre, direction, 0.35 * half), sideways, side * half));
    }
  }
  return glyphs;
}
