// Draws planes of world space through a volume that keeps its own grid, however oblique that is.
import { Program, setSampling } from "./gl.js";
import { tooLargeError } from "./images.js";
import { AXES, minus, otherAxes, times, toMatrix, withAxis } from "./vectors.js";

/** @typedef {import("./images.js").Volume} Volume */
/** @typedef {import("./scene.js").Grid} Grid */
/** @typedef {{worldToClip: number[], gain: number, opacity: number}} Shading */

const VERTEX = `
uniform mat4 worldToClip, worldToTexture;
uniform vec3 corner, across, along;
out vec3 place;
invariant gl_Position;

void main() {
  vec4 world = vec4(corner + float(gl_VertexID & 1) * across + float(gl_VertexID >> 1) * along, 1.0);
  place = (worldToTexture * world).xyz;
  gl_Position = worldToClip * world;
}`;

const FRAGMENT = `
uniform sampler3D volume;
uniform float gain, opacity;
in vec3 place;
out vec4 pixel;

void main() {
  vec4 voxel = texture(volume, place);
  if (voxel.a < 0.5 || any(greaterThan(abs(place - 0.5), vec3(0.5)))) discard;
  pixel = vec4(gain * voxel.rgb / voxel.a, opacity);
}`;

/** For a volume of one level a voxel: a background in grey, or a mask in its tint. */
const LEVELS_FRAGMENT = `
uniform sampler3D volume;
uniform float gain, opacity, clearUpTo;
uniform vec3 tint;
in vec3 place;
out vec4 pixel;

void main() {
  float level = texture(volume, place).r;
  if (level < clearUpTo + 0.5 / 255.0 || any(greaterThan(abs(place - 0.5), vec3(0.5)))) discard;
  pixel = vec4(gain * level * tint, opacity);
}`;

/** @param {Grid} grid */
function worldToTextureOf({ size, world_to_voxel }) {
  return toMatrix(
    world_to_voxel.map(([x, y, z, offset], axis) =>
      [x, y, z, offset + 0.5].map((value) => value / size[axis]),
    ),
  );
}

export class SlicePainter {
  /** @type {Map<string | Volume, WebGLTexture | null>} */
  #textures = new Map();
  /** @type {Program | undefined} Made when it is first needed. */
  #levelsProgram;

  /**
   * @param {WebGL2RenderingContext} gl
   * @param {import("./scene.js").Scene} scene
   */
  constructor(gl, scene) {
    /** @type {number} */
    this.longestSide = gl.getParameter(gl.MAX_3D_TEXTURE_SIZE);
    if (Math.max(...scene.about.size) > this.longestSide) throw tooLargeError(this.longestSide);
    this.gl = gl;
    this.scene = scene;
    this.program = new Program(gl, VERTEX, FRAGMENT);
    this.worldToTexture = worldToTextureOf(scene.about);
    gl.pixelStorei(gl.UNPACK_ALIGNMENT, 1);
  }

  /**
   * Puts a layer of the scene, or another volume, on texture unit 0.
   * @param {string | Volume} layer
   * @param {boolean} smooth
   */
  bind(layer, smooth) {
    const { gl, scene } = this;
    const isNew = !this.#textures.has(layer);
    if (isNew) this.#textures.set(layer, gl.createTexture());
    gl.bindTexture(gl.TEXTURE_3D, this.#textures.get(layer) ?? null);
    setSampling(gl, gl.TEXTURE_3D, smooth ? gl.LINEAR : gl.NEAREST);
    if (!isNew) return;
    const isOwn = typeof layer === "string";
    const [width, height, depth] = (isOwn ? scene.about : layer).size;
    const [stored, given] = isOwn ? [gl.RGBA8, gl.RGBA] : [gl.R8, gl.RED];
    const voxels = isOwn ? scene.colours(layer) : layer.levels;
    gl.texImage3D(gl.TEXTURE_3D, 0, stored, width, height, depth, 0, given, gl.UNSIGNED_BYTE, voxels);
  }

  /**
   * Draws the layer of the scene that is bound.
   * @param {number} axis
   * @param {number} position
   * @param {Shading} uniforms
   */
  draw(axis, position, uniforms) {
    this.#drawPlane(this.program, this.scene.about, axis, position, uniforms);
  }

  /**
   * The same for another volume, which must be bound.
   * @param {Volume} volume
   * @param {number} axis
   * @param {number} position
   * @param {Shading & {tint: number[], clearUpTo: number}} uniforms
   */
  drawLevels(volume, axis, position, uniforms) {
    this.#levelsProgram ??= new Program(this.gl, VERTEX, LEVELS_FRAGMENT);
    this.#drawPlane(this.#levelsProgram, volume, axis, position, uniforms);
  }

  /** @param {Volume[]} wanted The scene's own layers stay too. */
  releaseAllBut(wanted) {
    for (const [layer, texture] of this.#textures) {
      if (typeof layer === "string" || wanted.includes(layer)) continue;
      this.gl.deleteTexture(texture);
      this.#textures.delete(layer);
    }
  }

  /**
   * @param {Program} program
   * @param {Grid} grid
   * @param {number} axis
   * @param {number} position
   * @param {Shading} uniforms
   */
  #drawPlane(program, grid, axis, position, uniforms) {
    const [low, high] = grid.bounds;
    const [across, along] = otherAxes(axis).map((other) => times(AXES[other], minus(high, low)[other]));
    const corner = withAxis(low, axis, position);
    program.use({ ...uniforms, worldToTexture: worldToTextureOf(grid), corner, across, along });
    this.gl.drawArrays(this.gl.TRIANGLE_STRIP, 0, 4);
  }
}
