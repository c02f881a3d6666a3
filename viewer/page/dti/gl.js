// Small helpers over WebGL2.

/** @typedef {WebGL2RenderingContext} Gl */

export class Program {
  /** @type {Map<string, WebGLUniformLocation | null>} */
  #locations = new Map();

  /**
   * @param {Gl} gl
   * @param {string} vertexSource
   * @param {string} fragmentSource
   */
  constructor(gl, vertexSource, fragmentSource) {
    this.gl = gl;
    this.program = /** @type {WebGLProgram} */ (gl.createProgram());
    const preamble =
      "#version 300 es\nprecision highp float;\nprecision highp sampler2D;\nprecision highp sampler3D;\n";
    let log = "";
    for (const [stage, source] of new Map([
      [gl.VERTEX_SHADER, vertexSource],
      [gl.FRAGMENT_SHADER, fragmentSource],
    ])) {
      const shader = /** @type {WebGLShader} */ (gl.createShader(stage));
      gl.shaderSource(shader, preamble + source);
      gl.compileShader(shader);
      gl.attachShader(this.program, shader);
      log += gl.getShaderInfoLog(shader);
    }
    gl.linkProgram(this.program);
    if (!gl.getProgramParameter(this.program, gl.LINK_STATUS)) {
      throw new Error(`The graphics driver refused a shader: ${log}${gl.getProgramInfoLog(this.program)}`);
    }
  }

  /** @param {Record<string, number | number[]>} uniforms Each a float, a mat4, or one or more vec3. */
  use(uniforms) {
    const { gl } = this;
    gl.useProgram(this.program);
    for (const [name, value] of Object.entries(uniforms)) {
      if (typeof value === "number") gl.uniform1f(this.#location(name), value);
      else if (value.length === 16) gl.uniformMatrix4fv(this.#location(name), false, value);
      else gl.uniform3fv(this.#location(name), value);
    }
  }

  /**
   * @param {string} sampler
   * @param {number} unit
   */
  assignUnit(sampler, unit) {
    this.use({});
    this.gl.uniform1i(this.#location(sampler), unit);
  }

  /** @param {string} name */
  #location(name) {
    if (!this.#locations.has(name)) this.#locations.set(name, this.gl.getUniformLocation(this.program, name));
    return this.#locations.get(name) ?? null;
  }
}

/**
 * Sets how the bound texture is sampled.
 * @param {Gl} gl
 * @param {number} target
 * @param {number} filter
 */
export function setSampling(gl, target, filter) {
  for (const name of [gl.TEXTURE_MIN_FILTER, gl.TEXTURE_MAG_FILTER]) gl.texParameteri(target, name, filter);
  for (const name of [gl.TEXTURE_WRAP_S, gl.TEXTURE_WRAP_T, gl.TEXTURE_WRAP_R]) {
    gl.texParameteri(target, name, gl.CLAMP_TO_EDGE);
  }
}

/** @param {string} hex Such as "#ff8800". */
export function toRgb(hex) {
  return [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16) / 255);
}
