// All that the user has set up, and every change to it.
import { Bundle, REST_MS } from "./bundle.js";
import { Glyphs } from "./glyphs.js";
import { DIRECTION } from "./scene.js";
import { withAxis } from "./vectors.js";

/** @typedef {import("./vectors.js").Vec3} Vec3 */
/** @typedef {import("./regions.js").Region} Region */
/** @typedef {import("./pane.js").Pane} Pane */

const BUNDLE_COLOURS = [
  "#f2a93b",
  "#4fb3f6",
  "#5fd38d",
  "#ef6f9b",
  "#b08cf5",
  "#e6dc55",
  "#f0704a",
  "#54d6d0",
];
const WHOLE_IMAGE_SEEDS = { brain: 20_000, field: 500 };

export class Workspace {
  /** @type {Bundle[]} */
  bundles = [];
  /** @type {Bundle | undefined} The one whose regions and settings are shown. */
  active;
  /** @type {Region | undefined} */
  chosen;
  /** @type {Pick<Region, "role" | "shape"> | undefined} What the next click in a view makes. */
  placing;
  /** @type {Vec3 | undefined} */
  hovered;
  /** @type {Bundle | undefined} */
  lastTracked;
  /** Views draw fewer fibres while this is true. */
  moving = false;
  /** @type {(stale: Pane | "all" | "none") => void} Told which views no longer show the truth. */
  onChange = () => {};

  #restTimer = 0;
  #bundlesMade = 0;

  /** @param {import("./scene.js").Scene} scene */
  constructor(scene) {
    this.scene = scene;
    this.glyphs = new Glyphs(this);
    /** Where the three slices meet. */
    this.cursor = scene.confined(scene.about.seed.centre);
    // A field fills its whole box, and has few lines.
    const isField = scene.about.kind === "field";
    this.look = {
      layer: scene.maps[0].name,
      colouring: DIRECTION,
      width: Number((scene.extent / (isField ? 200 : 330)).toPrecision(1)),
      brightness: isField ? 0.5 : 1,
      opacity: 0.4,
      slices: [true, true, true],
      smooth: true,
      glyphs: false,
      glyphShape: /** @type {import("./glyphs.js").Shape} */ (scene.hasFods ? "fods" : "principal"),
      glyphSize: 1,
      regions: true,
      fibresOnSlices: true,
      radiological: false,
      white: false,
    };
  }

  /** Takes up what this tab held before a reload, or else seeds a first bundle. */
  open() {
    const { seed, files } = this.scene.about;
    // The address holds the token, so another run of the server starts afresh.
    const kept = sessionStorage.getItem(location.pathname);
    addEventListener("pagehide", () => {
      const plans = this.bundles.filter((bundle) => bundle.file === null).map((bundle) => bundle.plan());
      sessionStorage.setItem(
        location.pathname,
        JSON.stringify({ plans, look: this.look, cursor: this.cursor }),
      );
    });
    files.forEach((name, number) => this.#add({ name }, number));
    if (kept) {
      const { plans, look, cursor } = JSON.parse(kept);
      Object.assign(this.look, look);
      this.cursor = cursor;
      for (const plan of plans) this.#add(plan, null);
    } else if (files.length === 0) {
      this.addBundle(seed.centre);
    }
  }

  /** @param {boolean} moving Whether more changes are about to come. */
  changed(moving = false) {
    if (moving) this.#keepMoving();
    this.onChange("all");
  }

  /** @param {Pane} pane */
  cameraMoved(pane) {
    this.#keepMoving();
    this.onChange(pane);
  }

  /** @param {Bundle} bundle */
  fibresArrived(bundle) {
    if (bundle.file === null && bundle.summary) this.lastTracked = bundle;
    this.changed();
  }

  /** @param {Vec3 | undefined} point */
  hover(point) {
    this.hovered = point;
    this.onChange("none");
  }

  /** @param {Vec3} point */
  moveCursor(point) {
    this.cursor = this.scene.confined(point);
    this.changed(true);
  }

  /** @param {Vec3} centre */
  addBundle(centre) {
    this.#add({ regions: [this.#newRegion("seed", "sphere", centre)] }, null);
  }

  addWholeImage() {
    const { about } = this.scene;
    const whole = about.kind === "field" ? "field" : "brain";
    const { settings } = about.algorithms[this.active?.settings.algorithm ?? ""] ?? about;
    this.#add({ name: `Whole ${whole}`, settings: { ...settings, seeds: WHOLE_IMAGE_SEEDS[whole] } }, null);
  }

  /** @param {File} file */
  addFile(file) {
    this.#add({ name: file.name }, file);
  }

  /** @param {Bundle} bundle */
  removeBundle(bundle) {
    bundle.cancel();
    this.bundles = this.bundles.filter((other) => other !== bundle);
    if (this.lastTracked === bundle) this.lastTracked = undefined;
    this.activate(this.active === bundle ? this.bundles.at(-1) : this.active);
  }

  /** @param {Bundle | undefined} bundle */
  activate(bundle) {
    if (bundle !== this.active)
      Object.assign(this, { active: bundle, chosen: bundle?.seed, placing: undefined });
    this.changed();
  }

  /** @param {boolean} moving */
  retrack(moving) {
    this.active?.update(moving);
    this.changed(moving);
  }

  /** @param {Region} region */
  choose(region) {
    this.chosen = region;
    this.changed();
  }

  /** @param {Workspace["placing"]} placing */
  startPlacing(placing) {
    this.placing = placing;
    this.onChange("none");
  }

  /**
   * Makes the region that was waiting for a place, if one was. A new seed replaces the old.
   * @param {Vec3} centre
   */
  place(centre) {
    const { active, placing } = this;
    if (!active || !placing) return undefined;
    const region = this.#newRegion(placing.role, placing.shape, centre);
    const others = active.regions.filter(({ role }) => role !== "seed" || region.role !== "seed");
    active.regions = region.role === "seed" ? [region, ...others] : [...others, region];
    active.visible = this.look.regions = true;
    Object.assign(this, { placing: undefined, chosen: region, cursor: this.scene.confined(centre) });
    this.retrack(false);
    return region;
  }

  /** @param {Vec3} centre */
  seedAt(centre) {
    const seed = this.active?.seed;
    this.cursor = this.scene.confined(centre);
    if (!seed) return this.addBundle(centre);
    this.chosen = seed;
    this.reshape(seed, { centre }, false);
  }

  /**
   * The slices follow, but for that of the view in which it is moved.
   * @param {Region} region
   * @param {Vec3} centre
   * @param {number | null} fixedAxis
   */
  moveRegion(region, centre, fixedAxis) {
    this.cursor = this.scene.confined(
      fixedAxis === null ? centre : withAxis(centre, fixedAxis, this.cursor[fixedAxis]),
    );
    this.reshape(region, { centre }, true);
  }

  /**
   * @param {Region} region
   * @param {Partial<Region>} change
   * @param {boolean} moving
   */
  reshape(region, change, moving) {
    const { scene } = this;
    Object.assign(region, change);
    region.centre = region.centre.map((mm) => scene.rounded(mm));
    region.half = region.half.map((mm) => Math.max(scene.rounded(mm), Number(`1e-${scene.decimals}`)));
    this.retrack(moving);
  }

  /** @param {Region} region */
  removeRegion(region) {
    if (!this.active) return;
    this.active.regions = this.active.regions.filter((other) => other !== region);
    if (this.chosen === region) this.chosen = undefined;
    this.retrack(false);
  }

  /**
   * @param {Region["role"]} role
   * @param {Region["shape"]} shape
   * @param {Vec3} centre
   * @returns {Region}
   */
  #newRegion(role, shape, centre) {
    const { scene } = this;
    const half = Array(3).fill(scene.rounded(scene.about.seed.radius));
    return { role, shape, centre: centre.map((mm) => scene.rounded(mm)), half };
  }

  /**
   * @param {Partial<import("./bundle.js").Plan>} plan
   * @param {File | number | null} file
   */
  #add(plan, file) {
    const colour = BUNDLE_COLOURS[this.#bundlesMade++ % BUNDLE_COLOURS.length];
    const settings = { ...(this.active?.seed ? this.active : this.scene.about).settings };
    const name = `Bundle ${this.#bundlesMade}`;
    const bundle = new Bundle({ name, colour, visible: true, regions: [], settings, ...plan }, file, this);
    this.bundles.push(bundle);
    this.activate(bundle);
    bundle.update(false);
  }

  #keepMoving() {
    this.moving = true;
    clearTimeout(this.#restTimer);
    this.#restTimer = setTimeout(() => {
      this.moving = false;
      this.changed();
    }, REST_MS);
  }
}
