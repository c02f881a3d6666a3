// A named set of fibres, and the requests that keep it up to date.
import { ask, messageOf } from "../common/server.js";
import { decodeFibres } from "./fibres.js";
import { hasFibres, numberOf } from "./files.js";
import { DIRECTION, OWN_COLOURS } from "./scene.js";
import { clamp, moved } from "./vectors.js";

/** @typedef {import("./regions.js").Region} Region */

/**
 * Each algorithm, and a vector field, takes only some of them.
 * @typedef {object} Settings
 * @property {string} [algorithm] A vector field has none.
 * @property {"euler" | "rk2" | "rk4" | "compare"} integrator
 * @property {number} seeds
 * @property {number} step
 * @property {number} angle
 * @property {number} fa_stop
 * @property {number} cutoff
 * @property {number} min_length
 * @property {number} max_length
 * @property {number} steps
 * @property {boolean} both
 */

/**
 * All that makes a bundle, as plain data.
 * @typedef {object} Plan
 * @property {number} id
 * @property {number | null} file Its place among the workspace's files, unless it is tracked.
 * @property {string} name
 * @property {string} colour
 * @property {boolean} byDirection In place of its colour.
 * @property {boolean} visible
 * @property {Region[]} regions
 * @property {import("./images.js").MaskRegion[]} masks
 * @property {(number | null)[]} lengths The least and the most millimetres of a file's fibres.
 * @property {Settings} settings
 * @property {Record<string, Settings>} shelved Those of the algorithms that it used before.
 */

/** After this long without a change, the hand is at rest. */
export const REST_MS = 150;

/** The most points to draw of a file while the hand moves, and at rest, and of all named bundles. */
const FILE_POINTS = { draft: 400_000, one: 2048 * 2048, named: 1_500_000 };

export class Bundle {
  /** @type {import("./fibres.js").Fibres[]} One set; or that of RK4, then that of RK2. */
  fibres = [];
  /** @type {import("./fibres.js").Summary | null} */
  summary = null;
  /** Whether the fibres come from only a part of the seeds, or of the file. */
  isDraft = false;
  error = "";

  /** @type {{draft: boolean, control: AbortController} | null} */
  #running = null;
  #draftIsStale = false;
  #restTimer = 0;
  /** The last recipe that was asked for. */
  #asked = "";

  /**
   * @param {Plan} plan
   * @param {import("./workspace.js").Workspace} workspace
   */
  constructor(plan, workspace) {
    this.id = plan.id;
    this.file = plan.file;
    this.name = plan.name;
    this.colour = plan.colour;
    this.byDirection = plan.byDirection;
    this.visible = plan.visible;
    this.regions = plan.regions;
    this.masks = plan.masks;
    this.lengths = plan.lengths;
    this.settings = plan.settings;
    this.shelved = plan.shelved;
    this.workspace = workspace;
  }

  get busy() {
    return this.#running !== null || this.#restTimer !== 0;
  }

  get seed() {
    return this.regions.find((region) => region.role === "seed");
  }

  get isSeeded() {
    return [...this.regions, ...this.masks].some(({ role }) => role === "seed");
  }

  dropSeed() {
    this.regions = this.regions.filter(({ role }) => role !== "seed");
    this.masks = this.masks.filter(({ role }) => role !== "seed");
  }

  get source() {
    return this.file === null ? undefined : this.workspace.files[this.file];
  }

  /** Whether it is a named bundle of which no fibre was found. */
  get isAbsent() {
    return this.source !== undefined && !hasFibres(this.source);
  }

  /** Whether it is a file's fibres, with anything that chooses among them. */
  get selects() {
    const { file, regions, masks, lengths } = this;
    return file !== null && (regions.length + masks.length > 0 || lengths.some((mm) => mm !== null));
  }

  get showsDirection() {
    const { colouring } = this.workspace.look;
    return colouring === DIRECTION || (colouring === OWN_COLOURS && this.byDirection);
  }

  /** @returns {Plan} */
  plan() {
    const { id, file, name, colour, byDirection, visible, regions, masks, lengths, settings, shelved } = this;
    return { id, file, name, colour, byDirection, visible, regions, masks, lengths, settings, shelved };
  }

  get isOnFods() {
    return this.file === null && (this.settings.algorithm ?? "tensor") !== "tensor";
  }

  /**
   * Each algorithm has its own settings, but for the number of seeds.
   * @param {string} algorithm
   */
  switchTo(algorithm) {
    const { settings, shelved } = this;
    shelved[settings.algorithm ?? ""] = settings;
    const own = shelved[algorithm] ?? this.workspace.scene.about.algorithms[algorithm].settings;
    this.settings = { ...own, seeds: settings.seeds };
  }

  /** What the server makes the fibres from, but for a file's number. Of two integrators it names RK4. */
  recipe() {
    const { scene } = this.workspace;
    const shapes = this.regions.map(({ role, shape, centre, half }) => {
      if (shape === "sphere") return { role, sphere: [...centre, half[0]] };
      const corners = [...moved(centre, half, -1), ...moved(centre, half, 1)];
      return { role, box: corners.map((mm) => Number(mm.toFixed(scene.decimals + 1))) };
    });
    const regions = [...shapes, ...this.masks];
    const [min_length, max_length] = this.lengths.map((mm) => mm ?? undefined);
    if (this.file !== null) return { regions, min_length, max_length };
    const { integrator } = this.settings;
    return { ...this.settings, integrator: integrator === "compare" ? "rk4" : integrator, regions };
  }

  /**
   * Asks the server about its recipe.
   * @param {string} route
   * @param {object} more Other members of the request.
   * @param {AbortSignal} [signal]
   */
  async ask(route, more, signal) {
    const recipe = this.recipe();
    return ask(route, { ...recipe, file: this.source && (await numberOf(this.source)), ...more }, signal);
  }

  /** Updates it unless it is so already. A file is not read until it is first shown. */
  catchUp() {
    const isUnread = this.file !== null && !this.visible && this.#asked === "";
    if (!isUnread && !this.isAbsent && this.#asked !== this.#question()) this.update(false);
  }

  /**
   * Cancels the request that is under way. Only a draft lets an older draft finish first: over a slow
   * link none would ever arrive otherwise.
   * @param {boolean} moving Whether more changes are about to come.
   */
  update(moving) {
    this.#asked = this.#question();
    clearTimeout(this.#restTimer);
    this.#restTimer = moving ? setTimeout(() => this.update(false), REST_MS) : 0;
    if (moving && this.#running?.draft) this.#draftIsStale = true;
    else this.#run(moving);
  }

  cancel() {
    clearTimeout(this.#restTimer);
    this.#running?.control.abort();
  }

  #question() {
    return JSON.stringify([this.recipe(), this.settings.integrator]);
  }

  /** @param {boolean} draft */
  async #run(draft) {
    this.#running?.control.abort();
    const control = new AbortController();
    this.#running = { draft, control };
    this.#draftIsStale = false;
    try {
      const requests = this.#requests(draft, control.signal);
      const messages = await Promise.all(requests.map(async (request) => (await request).arrayBuffer()));
      if (control.signal.aborted) return;
      this.workspace.scene.hasFods ||= this.isOnFods;
      const results = messages.map(decodeFibres);
      Object.assign(this, {
        fibres: results.map(({ fibres }) => fibres),
        summary: results[0].summary,
        error: "",
      });
    } catch (error) {
      if (control.signal.aborted) return;
      Object.assign(this, { fibres: [], summary: null, error: messageOf(error) });
    }
    this.isDraft = draft && (this.summary?.is_sample ?? true);
    this.#running = null;
    if (this.#draftIsStale) this.#run(true);
    this.workspace.fibresArrived(this);
  }

  /**
   * @param {boolean} draft
   * @param {AbortSignal} signal
   */
  #requests(draft, signal) {
    const { source, settings, workspace } = this;
    if (source) {
      const sharers = source.is_named ? workspace.files.filter(({ is_named }) => is_named).length : 1;
      const most = draft ? FILE_POINTS.draft : FILE_POINTS.one;
      const points = Math.min(most, Math.ceil(FILE_POINTS.named / sharers));
      return [this.ask("select", { draft, points }, signal)];
    }
    // A draft's seeds are the first of the full set, so its fibres stay when the rest arrive.
    const mostSeeds = draft ? clamp(Math.round(settings.seeds / 4), 100, 2000) : Infinity;
    const seeds = Math.min(settings.seeds, mostSeeds);
    const integrators = settings.integrator === "compare" ? ["rk4", "rk2"] : [settings.integrator];
    return integrators.map((integrator) => this.ask("track", { seeds, integrator }, signal));
  }
}
