// Draws planes of world space through a volume that keeps its own grid, however oblique that is.
import { Program, setSampling } from "./gl.js";
import { AXES, otherAxes, times, toMatrix, withAxis } from "./vectors.js";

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

export class SlicePainter {
  /** @type {Map<string, WebGLTexture | null>} */
  #textures = new Map();

  /**
   * @param {WebGL2RenderingContext} gl
   * @param {import("./scene.js").Scene} scene
   */
  constructor(gl, scene) {
    const { size, world_to_voxel } = scene.about;
    const longestSide = gl.getParameter(gl.MAX_3D_TEXTURE_SIZE);
    if (Math.max(...size) > longestSide) {
      throw new Error(
        `This browser shows images of up to ${longestSide} voxels a side. Crop or resample the image.`,
      );
    }
    this.gl = gl;
    this.scene = scene;
    this.program = new Program(gl, VERTEX, FRAGMENT);
    this.worldToTexture = toMatrix(
      world_to_voxel.map(([x, y, z, offset], axis) =>
        [x, y, z, offset + 0.5].map((value) => value / size[axis]),
      ),
    );
  }

  /**
   * Puts a layer of the scene on texture unit 0.
   * @param {string} layer
   * @param {boolean} smooth
   */
  bind(layer, smooth) {
    const { gl, scene } = this;
    const isNew = !this.#textures.has(layer);
    if (isNew) this.#textures.set(layer, gl.createTexture());
    gl.bindTexture(gl.TEXTURE_3D, this.#textures.get(layer) ?? null);
    setSampling(gl, gl.TEXTURE_3D, smooth ? gl.LINEAR : gl.NEAREST);
    if (!isNew) return;
    const [width, height, depth] = scene.about.size;
    gl.texImage3D(
      gl.TEXTURE_3D,
      0,
      gl.RGBA8,
      width,
      height,
      depth,
      0,
      gl.RGBA,
      gl.UNSIGNED_BYTE,
      scene.colours(layer),
    );
  }

  /**
   * @param {number} axis
   * @param {number} position
   * @param {{worldToClip: number[], gain: number, opacity: number}} uniforms
   */
  draw(axis, position, uniforms) {
    const { scene, worldToTexture } = this;
    const [across, along] = otherAxes(axis).map((other) => times(AXES[other], scene.sides[other]));
    this.program.use({
      ...uniforms,
      worldToTexture,
      corner: withAxis(scene.low, axis, position),
      across,
      along,
    });
    this.gl.drawArrays(this.gl.TRIANGLE_STRIP, 0, 4);
  }
}
