// A named set of fibres, and the requests that keep it up to date.
import { ask, messageOf } from "../common/server.js";
import { decodeFibres } from "./fibres.js";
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
 * @property {string} name
 * @property {string} colour
 * @property {boolean} visible
 * @property {Region[]} regions
 * @property {Settings} settings
 * @property {Record<string, Settings>} [shelved] Those of the algorithms that it used before.
 */

/** After this long without a change, the hand is at rest. */
export const REST_MS = 150;

export class Bundle {
  /** @type {import("./fibres.js").Fibres[]} One set; or that of RK4, then that of RK2. */
  fibres = [];
  /** @type {import("./fibres.js").Summary | null} */
  summary = null;
  /** Whether the fibres come from fewer seeds than the settings ask for. */
  isDraft = false;
  error = "";

  /** @type {{draft: boolean, control: AbortController} | null} */
  #running = null;
  #draftIsStale = false;
  #restTimer = 0;

  /**
   * @param {Plan} plan
   * @param {File | number | null} file One from the browser, or the number of one from the command line.
   * @param {import("./workspace.js").Workspace} workspace
   */
  constructor(plan, file, workspace) {
    this.name = plan.name;
    this.colour = plan.colour;
    this.visible = plan.visible;
    this.regions = plan.regions;
    this.settings = plan.settings;
    this.shelved = plan.shelved ?? {};
    this.file = file;
    this.workspace = workspace;
  }

  get busy() {
    return this.#running !== null || this.#restTimer !== 0;
  }

  get seed() {
    return this.regions.find((region) => region.role === "seed");
  }

  /** @returns {Plan} */
  plan() {
    const { name, colour, visible, regions, settings, shelved } = this;
    return { name, colour, visible, regions, settings, shelved };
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

  /** What the server makes the fibres from. Of two integrators it names RK4. */
  recipe() {
    const { scene } = this.workspace;
    const regions = this.regions.map(({ role, shape, centre, half }) => {
      if (shape === "sphere") return { role, sphere: [...centre, half[0]] };
      const corners = [...moved(centre, half, -1), ...moved(centre, half, 1)];
      return { role, box: corners.map((mm) => Number(mm.toFixed(scene.decimals + 1))) };
    });
    const { integrator } = this.settings;
    return { ...this.settings, integrator: integrator === "compare" ? "rk4" : integrator, regions };
  }

  /**
   * Asks the server about the bundle's file.
   * @param {string} route
   * @param {Record<string, string>} query
   * @param {AbortSignal} [signal]
   */
  askAboutFile(route, query, signal) {
    const { file } = this;
    const isUpload = file instanceof File;
    const parameters = new URLSearchParams(query);
    if (isUpload) parameters.set("from", file.name.match(/[^.]*(\.gz)?$/i)?.[0] ?? "");
    else parameters.set("given", String(file));
    return ask(`${route}?${parameters}`, isUpload ? file : new Blob(), signal);
  }

  /**
   * Cancels the request that is under way. Only a draft lets an older draft finish first: over a slow
   * link none would ever arrive otherwise.
   * @param {boolean} moving Whether more changes are about to come.
   */
  update(moving) {
    clearTimeout(this.#restTimer);
    this.#restTimer = moving ? setTimeout(() => this.update(false), REST_MS) : 0;
    if (moving && this.#running?.draft) this.#draftIsStale = true;
    else this.#run(moving);
  }

  cancel() {
    clearTimeout(this.#restTimer);
    this.#running?.control.abort();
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
    this.isDraft = draft;
    this.#running = null;
    if (this.#draftIsStale) this.#run(true);
    this.workspace.fibresArrived(this);
  }

  /**
   * @param {boolean} draft
   * @param {AbortSignal} signal
   */
  #requests(draft, signal) {
    if (this.file !== null) return [this.askAboutFile("open", {}, signal)];
    const recipe = this.recipe();
    // A draft's seeds are the first of the full set, so its fibres stay when the rest arrive.
    if (draft) recipe.seeds = Math.min(recipe.seeds, clamp(Math.round(recipe.seeds / 4), 100, 2000));
    const integrators = this.settings.integrator === "compare" ? ["rk4", "rk2"] : [recipe.integrator];
    return integrators.map((integrator) => ask("track", { ...recipe, integrator }, signal));
  }
}
