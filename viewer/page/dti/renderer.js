// One WebGL context draws every view and picture in turn, so they all share its textures.
import { showBanner } from "../common/server.js";
import { FibrePainter } from "./fibre_painter.js";
import { FodPainter } from "./fod_painter.js";
import { toRgb } from "./gl.js";
import { fodReach } from "./glyphs.js";
import { ROLES } from "./regions.js";
import { SlicePainter } from "./slice_painter.js";
import { clamp, moved, times } from "./vectors.js";

/** @typedef {import("./camera.js").View} View */

export const COMPARED_COLOURS = { RK4: "#35b6ff", RK2: "#ff9a1f" };

/** The most points that a view draws of all bundles together while the hand moves. */
const MOVING_POINTS = { space: 400_000, slice: 100_000 };
/** The 3D view draws what lies within this many of the scene's extents from its centre. */
const DEPTH_EXTENTS = 4;
/** In the 3D view a mask is so many veils, each of this opacity. */
const MASK_VEILS = { count: 24, opacity: 0.05 };
const MASK_OPACITY = 0.4;
/** Of a background's scale. In the 3D view, the noise around a head would hide the other slices. */
const AIR_LEVEL = 0.03;

export class Renderer {
  #canvas = document.createElement("canvas");
  /** @type {FodPainter | undefined} Made when it is first needed. */
  #fods;

  /** @param {import("./workspace.js").Workspace} workspace */
  constructor(workspace) {
    const gl = this.#canvas.getContext("webgl2", { alpha: false, powerPreference: "high-performance" });
    if (!gl) {
      throw new Error(
        "This browser has no WebGL2, which the viewer draws with. Turn on hardware acceleration in its " +
          "settings, or use a recent Firefox, Chrome or Safari. `tracta tracts render` draws without a browser.",
      );
    }
    this.#canvas.addEventListener("webglcontextlost", () => {
      showBanner("The browser took WebGL2 away, perhaps for lack of graphics memory. Reload the page.");
    });
    this.gl = gl;
    this.workspace = workspace;
    this.slices = new SlicePainter(gl, workspace.scene);
    workspace.images.longestSide = this.slices.longestSide;
    this.fibres = new FibrePainter(gl);
  }

  /**
   * Fills the canvas of `target` with the slices and the fibres of a view.
   * @param {CanvasRenderingContext2D} target
   * @param {View} view
   */
  draw(target, view) {
    const { gl, workspace } = this;
    const { width, height } = target.canvas;
    if (this.#canvas.width < width) this.#canvas.width = width;
    if (this.#canvas.height < height) this.#canvas.height = height;
    gl.viewport(0, 0, width, height);
    const shade = workspace.look.white ? 1 : 0;
    gl.clearColor(shade, shade, shade, 1);
    gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT);
    gl.depthFunc(gl.LEQUAL);
    gl.blendFunc(gl.SRC_ALPHA, gl.ONE_MINUS_SRC_ALPHA);
    const pixelMm = view.width / width / view.pixelsPerMm;
    if (view.axis === null) this.#drawSpace(view, pixelMm);
    else this.#drawSlice(view, view.axis, pixelMm);
    target.drawImage(this.#canvas, 0, this.#canvas.height - height, width, height, 0, 0, width, height);
    const drawable = workspace.bundles.flatMap((bundle) => bundle.fibres);
    this.fibres.releaseAllBut([...drawable, ...workspace.glyphs.strokes]);
    this.slices.releaseAllBut(workspace.images.volumes);
  }

  /** Gives back the room that a large picture or window took. */
  shrink() {
    this.#canvas.width = this.#canvas.height = 1;
  }

  /**
   * @param {View} view
   * @param {number} pixelMm
   */
  #drawSpace(view, pixelMm) {
    const { gl } = this;
    const { scene, look } = this.workspace;
    const worldToClip = view.matrix(scene.centre, DEPTH_EXTENTS * scene.extent);
    const axes = [0, 1, 2].filter((axis) => look.slices[axis]);
    /** @param {number} opacity */
    const drawSlices = (opacity) => {
      for (const axis of axes) {
        // Each is a little darker as it turns away, which shows where they meet.
        const gain = sliceGain(look) * (0.65 + 0.35 * Math.abs(view.toward[axis]));
        this.#drawLayer(axis, { worldToClip, gain, opacity }, AIR_LEVEL);
      }
    };

    // The slices are first a backdrop to all fibres, and then a veil over those that lie behind them.
    gl.enable(gl.DEPTH_TEST);
    drawSlices(1);
    gl.clear(gl.DEPTH_BUFFER_BIT);
    this.#light(view, worldToClip, 0.9 * DEPTH_EXTENTS);
    this.#drawBundles(look.width, pixelMm, MOVING_POINTS.space);
    if (look.glyphs) for (const axis of axes) this.#drawGlyphs(view, worldToClip, axis, pixelMm);
    this.#drawMasks(view, worldToClip);
    gl.enable(gl.BLEND);
    // A clear pass finds the nearest slice, so that no fibre gets two veils.
    if (look.opacity > 0) [0, look.opacity].forEach(drawSlices);
    gl.disable(gl.BLEND);
  }

  /**
   * @param {View} view
   * @param {number} axis
   * @param {number} pixelMm
   */
  #drawSlice(view, axis, pixelMm) {
    const { gl } = this;
    const { scene, look, cursor } = this.workspace;
    const worldToClip = view.matrix(cursor, scene.about.spacing[axis]);
    gl.disable(gl.DEPTH_TEST);
    this.#drawLayer(axis, { worldToClip, gain: sliceGain(look), opacity: 1 }, 0);
    gl.enable(gl.DEPTH_TEST);
    this.#light(view, worldToClip, 0);
    if (look.fibresOnSlices) this.#drawBundles(look.width, pixelMm, MOVING_POINTS.slice);
    gl.clear(gl.DEPTH_BUFFER_BIT);
    this.#drawMasks(view, worldToClip);
    if (!look.glyphs) return;
    // Glyphs reach out of the slice, and lie over its fibres.
    const deeper = view.matrix(cursor, scene.extent);
    this.#light(view, deeper, 0);
    this.#drawGlyphs(view, deeper, axis, pixelMm);
  }

  /**
   * @param {number} axis
   * @param {import("./slice_painter.js").Shading} shading
   * @param {number} clearUpTo The share of a background's scale that is left clear.
   */
  #drawLayer(axis, shading, clearUpTo) {
    const { look, cursor, images } = this.workspace;
    const background = images.background();
    if (background) {
      this.slices.bind(background, look.smooth);
      this.slices.drawLevels(background, axis, cursor[axis], { ...shading, tint: [1, 1, 1], clearUpTo });
    } else if (images.shown < 0) {
      this.slices.bind(look.layer, look.smooth);
      this.slices.draw(axis, cursor[axis], shading);
    }
  }

  /**
   * Those of the active bundle: where the slice cuts them, or in the 3D view as a haze.
   * @param {View} view
   * @param {number[]} worldToClip
   */
  #drawMasks({ axis: cut, toward }, worldToClip) {
    const { gl } = this;
    const { active, look, cursor, images } = this.workspace;
    const facing = toward.map(Math.abs);
    const axis = cut ?? facing.indexOf(Math.max(...facing));
    gl.enable(gl.BLEND);
    gl.depthMask(false);
    for (const mask of look.regions && active?.visible ? active.masks : []) {
      const volume = images.mask(mask).value;
      if (!volume) continue;
      const [low, high] = volume.bounds.map((corner) => corner[axis]);
      const { count } = MASK_VEILS;
      const veils = Array.from({ length: count }, (_, veil) => low + ((veil + 0.5) / count) * (high - low));
      const opacity = cut === null ? MASK_VEILS.opacity : MASK_OPACITY;
      const uniforms = { worldToClip, gain: 1, opacity, tint: toRgb(ROLES[mask.role].colour), clearUpTo: 0 };
      this.slices.bind(volume, false);
      for (const position of cut === null ? veils : [cursor[axis]])
        this.slices.drawLevels(volume, axis, position, uniforms);
    }
    gl.depthMask(true);
    gl.disable(gl.BLEND);
  }

  /**
   * @param {View} view
   * @param {number[]} worldToClip
   * @param {number} fog How much darker a fibre is for each unit of depth in clip space.
   */
  #light(view, worldToClip, fog) {
    const { toward } = view;
    const light = lightOf(view);
    this.fibres.program.use({ worldToClip, worldToTexture: this.slices.worldToTexture, toward, light, fog });
  }

  /**
   * @param {number} widthMm
   * @param {number} pixelMm
   * @param {number} movingPoints
   */
  #drawBundles(widthMm, pixelMm, movingPoints) {
    const { scene, look, bundles, moving } = this.workspace;
    const shown = bundles.filter((bundle) => bundle.visible);
    const byMap = scene.maps.some((map) => map.name === look.colouring);
    this.slices.bind(byMap ? look.colouring : scene.maps[0].name, true);
    const mostPoints = moving ? movingPoints / shown.length : Infinity;
    const tube = tubeOf(widthMm, pixelMm);
    for (const { fibres, colour, showsDirection } of shown) {
      if (fibres.length === 1) {
        const colouring = { byMap: Number(byMap), byDirection: Number(showsDirection) };
        this.fibres.draw(fibres[0], mostPoints, { ...tube, ...colouring, plainColour: toRgb(colour) });
      } else if (fibres.length === 2) {
        // Where the two agree, RK2 runs as a stripe along a wider RK4 and does not hide it.
        const [rk4, rk2] = Object.values(COMPARED_COLOURS).map((hex) => ({
          ...tube,
          plainColour: toRgb(hex),
        }));
        this.fibres.draw(fibres[0], mostPoints, { ...rk4, radius: 1.6 * tube.radius });
        this.fibres.draw(fibres[1], mostPoints, {
          ...rk2,
          radius: 0.7 * tube.radius,
          lift: 0.2 * tube.radius,
        });
      }
    }
  }

  /**
   * @param {View} view
   * @param {number[]} worldToClip
   * @param {number} axis
   * @param {number} pixelMm
   */
  #drawGlyphs(view, worldToClip, axis, pixelMm) {
    const { scene, look, glyphs, moving } = this.workspace;
    const slice = glyphs.on(axis);
    if (slice?.fods) {
      const uniforms = { worldToClip, light: lightOf(view), reach: fodReach(slice.gap, look.glyphSize) };
      // While the hand moves they are as coarse as on a screen of a third the sharpness.
      const detailMm = moving ? 3 * pixelMm : pixelMm;
      (this.#fods ??= new FodPainter(this.gl)).draw(slice.fods, uniforms, view, detailMm);
    } else if (slice?.strokes) {
      const tube = tubeOf((look.glyphShape === "peaks" ? 0.12 : 0.18) * scene.voxelMm, pixelMm);
      const uniforms = { ...tube, lift: 2 * tube.radius, byDirection: 1, plainColour: [1, 1, 1] };
      this.fibres.draw(slice.strokes, Infinity, uniforms);
    }
  }
}

/**
 * Slices are dimmed under glyphs, and most under the small ones of FODs.
 * @param {import("./workspace.js").Workspace["look"]} look
 */
function sliceGain({ brightness, glyphs, glyphShape }) {
  return brightness * (!glyphs ? 1 : glyphShape === "principal" ? 0.6 : 0.4);
}

/**
 * A unit vector towards the lamp, which is above the eye and to its left.
 * @param {View} view
 */
function lightOf({ toward, up, right }) {
  const lamp = moved(moved(toward, up, 0.45), right, -0.3);
  return times(lamp, 1 / Math.hypot(...lamp));
}

/**
 * A tube is at least a pixel wide, and has no relief where it is too thin to show any.
 * @param {number} widthMm
 * @param {number} pixelMm
 */
function tubeOf(widthMm, pixelMm) {
  const relief = clamp(widthMm / pixelMm - 0.8, 0, 1);
  return { radius: Math.max(widthMm, pixelMm) / 2, relief, lift: 0, byMap: 0, byDirection: 0 };
}
