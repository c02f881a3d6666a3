// Backgrounds, masks and labels, which the server gives when they are first needed.
import { ask, messageOf } from "../common/server.js";
import { splitMessage } from "./fibres.js";
import { clamp } from "./vectors.js";

/** @typedef {import("./vectors.js").Vec3} Vec3 */

/**
 * A block of voxels on a grid of its own. Level 0 is clear.
 * @typedef {import("./scene.js").Grid & {levels: Uint8Array}} Volume
 */
/** @typedef {Volume & {name: string, values: Float32Array}} Background */
/** @typedef {Volume & {centre: Vec3 | null}} MaskVolume It has no centre if it is empty. */

/**
 * A region of an image, by its number: the voxels of a label, or all that are not zero.
 * @typedef {{role: import("./regions.js").Role, image: number, label: number | null}} MaskRegion
 */

/**
 * @template T
 * @typedef {{value?: T, error: string, arrival: Promise<void>}} Fetched
 */

/** @type {(image: number) => string} Its name among the layers that the slices can show. */
export const imageLayer = (image) => `image ${image}`;

/** @type {(mask: MaskRegion) => string} */
const maskKey = ({ image, label }) => `${image}:${label}`;

export class Images {
  /** Of the browser's textures. */
  longestSide = Infinity;
  backgroundError = "";

  #waiting = 0;
  /** @type {{key: string, image?: number, value?: Background, isWaiting: boolean}} */
  #background = { key: "", isWaiting: false };
  /** @type {Map<string, Fetched<MaskVolume>>} */
  #masks = new Map();
  /** @type {Map<number, Fetched<[number, string][]>>} */
  #labels = new Map();

  /** @param {import("./workspace.js").Workspace} workspace */
  constructor(workspace) {
    this.workspace = workspace;
  }

  get busy() {
    return this.#waiting > 0;
  }

  /** The number of the image that the slices show, or -1 for a map of the scene. */
  get shown() {
    const { scene, look } = this.workspace;
    return scene.about.images.findIndex((_, image) => imageLayer(image) === look.layer);
  }

  /** All that may be drawn. */
  get volumes() {
    return [this.#background, ...this.#masks.values()].flatMap(({ value }) => value ?? []);
  }

  /** While another volume of the image is awaited it gives the last one, and asks for no third. */
  background() {
    const image = this.shown;
    const held = this.#background;
    const { volume } = this.workspace.look;
    const key = `${image}:${volume}`;
    if (image >= 0 && held.key !== key && !held.isWaiting) {
      Object.assign(held, { key, isWaiting: true });
      const fetched = this.#fetch(() => this.#fetchBackground(image, volume));
      fetched.arrival.then(() => {
        Object.assign(held, { image, value: fetched.value, isWaiting: false });
        this.backgroundError = fetched.error;
      });
    }
    return held.image === image ? held.value : undefined;
  }

  /** @param {MaskRegion} mask */
  mask(mask) {
    const held = this.#masks.get(maskKey(mask));
    if (held) return held;
    const used = this.workspace.bundles.flatMap(({ masks }) => masks.map(maskKey));
    for (const key of this.#masks.keys()) if (!used.includes(key)) this.#masks.delete(key);
    /** @type {Fetched<MaskVolume>} */
    const fetched = this.#fetch(async () => {
      const { head, message, start } = await this.#fetchVolume("mask", mask);
      return { ...head, levels: new Uint8Array(message, start).map((inside) => 255 * inside) };
    });
    this.#masks.set(maskKey(mask), fetched);
    return fetched;
  }

  /**
   * Each label with its name, which may be empty.
   * @param {number} image
   */
  labels(image) {
    if (!this.#labels.has(image))
      this.#labels.set(image, this.#fetch(async () => (await ask("labels", { image })).json()));
    return this.#labels.get(image)?.value;
  }

  /** Has them asked for again after a failure. */
  retry() {
    if (this.backgroundError) this.#background.key = "";
    for (const [key, { error }] of this.#masks) if (error) this.#masks.delete(key);
    for (const [key, { error }] of this.#labels) if (error) this.#labels.delete(key);
  }

  /**
   * @template T
   * @param {() => Promise<T>} work
   */
  #fetch(work) {
    ++this.#waiting;
    /** @type {Fetched<T>} */
    const fetched = {
      error: "",
      arrival: work()
        .then(
          (value) => (fetched.value = value),
          (error) => (fetched.error = messageOf(error)),
        )
        .then(() => {
          --this.#waiting;
          this.workspace.changed();
        }),
    };
    return fetched;
  }

  /**
   * @param {string} route
   * @param {object} request
   */
  async #fetchVolume(route, request) {
    const message = await (await ask(route, request)).arrayBuffer();
    const { head, start } = splitMessage(message);
    if (Math.max(...head.size) > this.longestSide) throw tooLargeError(this.longestSide);
    return { head, message, start };
  }

  /**
   * @param {number} image
   * @param {number} volume
   * @returns {Promise<Background>}
   */
  async #fetchBackground(image, volume) {
    const { head, message, start } = await this.#fetchVolume("image", { image, volume });
    const values = new Float32Array(message, start);
    const levels = new Uint8Array(values.length);
    const { low, high } = head;
    for (let voxel = 0; voxel < values.length; ++voxel) {
      const share = (values[voxel] - low) / (high - low);
      if (values[voxel] !== 0) levels[voxel] = clamp(255 * share + 0.5, 1, 255);
    }
    return { ...head, name: this.workspace.scene.about.images[image].name, values, levels };
  }
}

/** @param {number} longestSide */
export function tooLargeError(longestSide) {
  return new Error(
    `This browser shows images of up to ${longestSide} voxels a side. Crop or resample the image.`,
  );
}
