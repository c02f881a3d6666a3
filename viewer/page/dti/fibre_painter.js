// Draws fibres as ribbons that face the eye and are lit as if they were tubes. A set of fibres is one
// draw call: a triangle strip with primitive restart, whose vertices read their point from a texture.
import { ROW_POINTS } from "./fibres.js";
import { Program, setSampling, toRgb } from "./gl.js";

/** @typedef {import("./fibres.js").Fibres} Fibres */
/** @typedef {{texture: WebGLTexture | null, indices: WebGLBuffer | null}} Mesh */

/** From the lowest value of a map to the highest, growing evenly in lightness. */
export const MAP_COLOURS = ["#2a2fa8", "#8c35b5", "#dd5579", "#fb9b42", "#f6f25a"];

const RESTART = 0xffffffff;

const VERTEX = `
uniform sampler2D points;
uniform sampler3D volume;
uniform mat4 worldToClip, worldToTexture;
uniform vec3 toward, light, plainColour, mapColours[${MAP_COLOURS.length}];
uniform float radius, lift, byDirection, byMap, fog;
out vec3 colour;
out float side;
// How the ribbon's width and its normal lie to the light, and to the half vector of the highlight.
out vec4 lighting;

void main() {
  int index = gl_VertexID >> 1;
  vec4 point = texelFetch(points, ivec2(index % ${ROW_POINTS}, index / ${ROW_POINTS}), 0);
  vec3 tangent = (vec3((ivec3(point.w) >> ivec3(0, 8, 16)) & 255) - 128.0) / 127.0;
  vec3 across = cross(tangent, toward);
  across /= max(length(across), 1e-4);
  vec3 normal = cross(across, tangent);
  vec3 halfway = normalize(light + toward);
  lighting = vec4(dot(across, light), dot(normal, light), dot(across, halfway), dot(normal, halfway));
  side = float(2 * (gl_VertexID & 1) - 1);
  gl_Position = worldToClip * vec4(point.xyz + side * radius * across + lift * toward, 1.0);

  colour = mix(plainColour, 0.1 + 0.95 * abs(tangent), byDirection);
  if (byMap > 0.0) {
    float place = textureLod(volume, (worldToTexture * vec4(point.xyz, 1.0)).xyz, 0.0).r * ${MAP_COLOURS.length - 1}.0;
    int stop = min(int(place), ${MAP_COLOURS.length - 2});
    colour = mix(mapColours[stop], mapColours[stop + 1], place - float(stop));
  }
  colour *= clamp(1.0 - fog * gl_Position.z, 0.6, 1.1);
}`;

const FRAGMENT = `
uniform float relief;
in vec3 colour;
in float side;
in vec4 lighting;
out vec4 pixel;

void main() {
  // Multisampling may ask about a place just off the ribbon.
  float offset = clamp(side, -1.0, 1.0) * relief;
  vec2 normal = vec2(offset, sqrt(1.0 - offset * offset));
  float diffuse = max(dot(normal, lighting.xy), 0.0);
  float highlight = pow(clamp(dot(normal, lighting.zw), 0.0, 1.0), 48.0);
  pixel = vec4(colour * (0.3 + 0.8 * diffuse) + 0.28 * relief * highlight, 1.0);
}`;

export class FibrePainter {
  /** @type {Map<Fibres, Mesh>} */
  #meshes = new Map();

  /** @param {WebGL2RenderingContext} gl Its volume is on texture unit 0. */
  constructor(gl) {
    this.gl = gl;
    this.program = new Program(gl, VERTEX, FRAGMENT);
    this.program.assignUnit("points", 1);
    this.program.use({ mapColours: MAP_COLOURS.flatMap(toRgb) });
  }

  /**
   * @param {Fibres} fibres
   * @param {number} mostPoints Seeds are random, so the first fibres are a fair sample of all.
   * @param {Record<string, number | number[]>} uniforms
   */
  draw(fibres, mostPoints, uniforms) {
    const { gl } = this;
    if (fibres.pointCount === 0) return;
    gl.activeTexture(gl.TEXTURE1);
    const mesh = this.#meshes.get(fibres) ?? this.#upload(fibres);
    gl.bindTexture(gl.TEXTURE_2D, mesh.texture);
    gl.bindBuffer(gl.ELEMENT_ARRAY_BUFFER, mesh.indices);
    this.program.use(uniforms);
    const { offsets } = fibres;
    const count = Math.ceil((offsets.length - 1) * Math.min(1, mostPoints / fibres.pointCount));
    gl.drawElements(gl.TRIANGLE_STRIP, 2 * offsets[count] + count, gl.UNSIGNED_INT, 0);
    gl.activeTexture(gl.TEXTURE0);
  }

  /** @param {Fibres[]} wanted */
  releaseAllBut(wanted) {
    for (const [fibres, mesh] of this.#meshes) {
      if (wanted.includes(fibres)) continue;
      this.gl.deleteTexture(mesh.texture);
      this.gl.deleteBuffer(mesh.indices);
      this.#meshes.delete(fibres);
    }
  }

  /** @param {Fibres} fibres */
  #upload(fibres) {
    const { gl } = this;
    const mesh = { texture: gl.createTexture(), indices: gl.createBuffer() };
    const rows = fibres.points.length / 4 / ROW_POINTS;
    gl.bindTexture(gl.TEXTURE_2D, mesh.texture);
    setSampling(gl, gl.TEXTURE_2D, gl.NEAREST);
    gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA32F, ROW_POINTS, rows, 0, gl.RGBA, gl.FLOAT, fibres.points);

    const indices = new Uint32Array(2 * fibres.pointCount + fibres.offsets.length - 1);
    let at = 0;
    let vertex = 0;
    for (const end of fibres.offsets.slice(1)) {
      while (vertex < 2 * end) indices[at++] = vertex++;
      indices[at++] = RESTART;
    }
    gl.bindBuffer(gl.ELEMENT_ARRAY_BUFFER, mesh.indices);
    gl.bufferData(gl.ELEMENT_ARRAY_BUFFER, indices, gl.STATIC_DRAW);
    this.#meshes.set(fibres, mesh);
    return mesh;
  }
}
