// Draws FODs as surfaces whose distance from their centre is their amplitude. All share one mesh of the
// sphere, and each vertex evaluates its glyph's polynomial.
import { Program } from "./gl.js";

const DEGREE = 8;
export const FOD_TERMS = ((DEGREE + 1) * (DEGREE + 2)) / 2;
/** A glyph is its terms, and then its centre. */
export const GLYPH_FLOATS = FOD_TERMS + 3;
const ATTRIBUTES = GLYPH_FLOATS / 4;

/** Squares along the side of each mesh. The first will do for glyphs of a few pixels. */
const MESH_SIDES = [8, 12, 20, 32, 56];

/** @param {number} index */
const glyphFloat = (index) => `part${index >> 2}.${"xyzw"[index & 3]}`;

/** The polynomial's gradient at `n`, as GLSL. Its terms are in the order of src/mri/fod/polynomial.hpp. */
function gradientSource() {
  /** @type {(b: number, c: number) => string} */
  const term = (b, c) => glyphFloat(((b + c) * (b + c + 1)) / 2 + c);
  const lines = ["vec3 gradient = vec3(0.0), power0 = vec3(1.0);"];
  for (let power = 1; power < DEGREE; ++power) lines.push(`vec3 power${power} = power${power - 1} * n;`);
  for (let b = 0; b < DEGREE; ++b) {
    for (let c = 0; b + c < DEGREE; ++c) {
      const a = DEGREE - 1 - b - c;
      const slopes = `vec3(${a + 1}, ${b + 1}, ${c + 1}) * vec3(${term(b, c)}, ${term(b + 1, c)}, ${term(b, c + 1)})`;
      lines.push(`gradient += power${a}.x * power${b}.y * power${c}.z * ${slopes};`);
    }
  }
  return lines.join("\n");
}

const VERTEX = `
${Array.from({ length: ATTRIBUTES }, (_, at) => `layout(location = ${at}) in vec4 part${at};`).join("\n")}
layout(location = ${ATTRIBUTES}) in vec3 n;
uniform mat4 worldToClip;
uniform vec3 light;
uniform float reach;
out vec3 colour;

void main() {
  ${gradientSource()}
  // Euler's theorem for a homogeneous polynomial.
  float amplitude = dot(gradient, n) / ${DEGREE}.0;
  vec3 normal = ${DEGREE + 1}.0 * amplitude * n - gradient;
  float diffuse = max(dot(normal, light), 0.0) / max(length(normal), 1e-9);
  colour = (0.1 + 0.95 * abs(n)) * (0.65 + 0.6 * diffuse);
  gl_Position = worldToClip * vec4(part${ATTRIBUTES - 1}.yzw + reach * max(amplitude, 0.0) * n, 1.0);
}`;

const FRAGMENT = `
in vec3 colour;
out vec4 pixel;

void main() {
  pixel = vec4(colour, 1.0);
}`;

/**
 * A square of unit vectors, folded as an octahedron is and then rounded.
 * @param {number} side Even.
 */
function sphereMesh(side) {
  const [vectors, indices] = /** @type {number[][]} */ ([[], []]);
  for (let row = 0; row <= side; ++row) {
    for (let column = 0; column <= side; ++column) {
      const [u, v] = [column, row].map((at) => (2 * at) / side - 1);
      const z = 1 - Math.abs(u) - Math.abs(v);
      const flat = [u + Math.sign(u) * Math.min(z, 0), v + Math.sign(v) * Math.min(z, 0), z];
      // The sine spaces them evenly along the octahedron's edges.
      const round = flat.map((part) => Math.sin((Math.PI / 2) * part));
      vectors.push(...round.map((part) => part / Math.hypot(...round)));
      if (row === side || column === side) continue;
      const first = row * (side + 1) + column;
      const [a, b, c, d] = [first, first + 1, first + side + 2, first + side + 1];
      // Each square is cut along the folds of its quadrant.
      indices.push(...(u < 0 === v < 0 ? [a, b, d, b, c, d] : [a, b, c, a, c, d]));
    }
  }
  return { vectors: new Float32Array(vectors), indices: new Uint16Array(indices) };
}

export class FodPainter {
  /** @param {WebGL2RenderingContext} gl */
  constructor(gl) {
    this.gl = gl;
    this.program = new Program(gl, VERTEX, FRAGMENT);
    this.glyphs = gl.createBuffer();
    this.meshes = MESH_SIDES.map((side) => this.#upload(side));
  }

  /**
   * @param {Float32Array} glyphs
   * @param {{worldToClip: number[], light: number[], reach: number}} uniforms `reach` is the millimetres of
   *   an amplitude of 1.
   * @param {import("./camera.js").View} view
   * @param {number} detailMm The smallest that is worth drawing.
   */
  draw(glyphs, uniforms, view, detailMm) {
    const { gl } = this;
    const margin = uniforms.reach * view.pixelsPerMm;
    const shown = new Float32Array(glyphs.length);
    let floats = 0;
    for (let at = 0; at < glyphs.length; at += GLYPH_FLOATS) {
      const centre = at + FOD_TERMS;
      const [x, y] = view.project([glyphs[centre], glyphs[centre + 1], glyphs[centre + 2]]);
      if (x < -margin || y < -margin || x > view.width + margin || y > view.height + margin) continue;
      shown.set(glyphs.subarray(at, at + GLYPH_FLOATS), floats);
      floats += GLYPH_FLOATS;
    }
    if (floats === 0) return;
    const wanted = (2 * uniforms.reach) / detailMm;
    const mesh = this.meshes.find(({ side }) => side >= wanted) ?? this.meshes[this.meshes.length - 1];
    gl.bindBuffer(gl.ARRAY_BUFFER, this.glyphs);
    gl.bufferData(gl.ARRAY_BUFFER, shown.subarray(0, floats), gl.STREAM_DRAW);
    this.program.use(uniforms);
    gl.bindVertexArray(mesh.arrays);
    gl.drawElementsInstanced(gl.TRIANGLES, 6 * mesh.side ** 2, gl.UNSIGNED_SHORT, 0, floats / GLYPH_FLOATS);
    gl.bindVertexArray(null);
  }

  /** @param {number} side */
  #upload(side) {
    const { gl } = this;
    const { vectors, indices } = sphereMesh(side);
    const arrays = gl.createVertexArray();
    gl.bindVertexArray(arrays);
    gl.bindBuffer(gl.ARRAY_BUFFER, this.glyphs);
    for (let at = 0; at < ATTRIBUTES; ++at) {
      gl.enableVertexAttribArray(at);
      gl.vertexAttribPointer(at, 4, gl.FLOAT, false, 4 * GLYPH_FLOATS, 16 * at);
      gl.vertexAttribDivisor(at, 1);
    }
    gl.bindBuffer(gl.ARRAY_BUFFER, gl.createBuffer());
    gl.bufferData(gl.ARRAY_BUFFER, vectors, gl.STATIC_DRAW);
    gl.enableVertexAttribArray(ATTRIBUTES);
    gl.vertexAttribPointer(ATTRIBUTES, 3, gl.FLOAT, false, 0, 0);
    gl.bindBuffer(gl.ELEMENT_ARRAY_BUFFER, gl.createBuffer());
    gl.bufferData(gl.ELEMENT_ARRAY_BUFFER, indices, gl.STATIC_DRAW);
    gl.bindVertexArray(null);
    return { side, arrays };
  }
}
