// All that the user has set up, and every change to it.
import { Bundle, REST_MS } from "./bundle.js";
import { coloursOfNamed } from "./files.js";
import { withoutExtension } from "./format.js";
import { Glyphs } from "./glyphs.js";
import { Images, imageLayer } from "./images.js";
import { DIRECTION, OWN_COLOURS } from "./scene.js";
import { restore, snapshotOf } from "./snapshot.js";
import { withAxis } from "./vectors.js";

/** @typedef {import("./vectors.js").Vec3} Vec3 */
/** @typedef {import("./regions.js").Region} Region */
/** @typedef {import("./pane.js").Pane} Pane */
/** @typedef {import("./bundle.js").Plan} Plan */
/** @typedef {import("./images.js").MaskRegion} MaskRegion */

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
  #lastId = 0;
  #bundlesMade = 0;

  /** @param {import("./scene.js").Scene} scene */
  constructor(scene) {
    this.scene = scene;
    this.glyphs = new Glyphs(this);
    this.images = new Images(this);
    /** The server's, and then those that were opened here. None is ever taken out. */
    this.files = scene.about.files;
    /** Where the three slices meet. */
    this.cursor = scene.confined(scene.about.seed.centre);
    // A field fills its whole box, and has few lines.
    const isField = scene.about.kind === "field";
    this.look = {
      layer: scene.about.shows_first_image ? imageLayer(0) : scene.maps[0].name,
      volume: 0,
      colouring: this.files.some(({ is_named }) => is_named) ? OWN_COLOURS : DIRECTION,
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

  /** Takes up what this tab held before a reload, or else lists the files or seeds a first bundle. */
  open() {
    // The address holds the token, so another run of the server starts afresh.
    const kept = sessionStorage.getItem(location.pathname);
    addEventListener("pagehide", () => {
      const files = this.files.map((file) => ({ ...file, content: undefined, upload: undefined }));
      const { cursor } = this;
      const counts = [this.#lastId, this.#bundlesMade];
      const state = snapshotOf(this);
      sessionStorage.setItem(location.pathname, JSON.stringify({ state, files, cursor, counts }));
    });
    if (kept) {
      const { state, files, cursor, counts } = JSON.parse(kept);
      Object.assign(this, { files, cursor });
      [this.#lastId, this.#bundlesMade] = counts;
      return restore(this, state);
    }
    const named = this.files.filter(({ is_named }) => is_named);
    const colours = coloursOfNamed(named.map(({ name }) => name));
    this.files.forEach((source, file) => {
      const own = source.is_named
        ? { colour: colours[named.indexOf(source)] }
        : { byDirection: named.length > 0 };
      this.#add({ file, name: source.name, visible: source.is_shown, ...own });
    });
    const shown = this.bundles.find(({ visible }) => visible);
    if (shown) this.activate(shown);
    else this.addBundle(this.scene.about.seed.centre);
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
    if (this.scene.about.kind !== "maps") this.#add({ regions: [this.#newRegion("seed", "sphere", centre)] });
  }

  addWholeImage() {
    const { about } = this.scene;
    const whole = about.kind === "field" ? "field" : "brain";
    const { settings } = about.algorithms[this.active?.settings.algorithm ?? ""] ?? about;
    this.#add({ name: `Whole ${whole}`, settings: { ...settings, seeds: WHOLE_IMAGE_SEEDS[whole] } });
  }

  /** @param {File} content */
  addFile(content) {
    const { name } = content;
    this.#add({ name, file: this.files.push({ name, number: null, isUpload: true, content }) - 1 });
  }

  duplicate() {
    if (!this.active) return;
    const { file, name, regions, masks, lengths, settings, shelved } = structuredClone(this.active.plan());
    const stem = file === null ? name : withoutExtension(name);
    this.#add({ file, name: `${stem} copy`, regions, masks, lengths, settings, shelved });
  }

  /**
   * @param {Bundle[]} bundles
   * @param {boolean} visible
   */
  show(bundles, visible) {
    for (const bundle of bundles) {
      bundle.visible = visible && !bundle.isAbsent;
      bundle.catchUp();
    }
    this.changed();
  }

  /**
   * The others keep their colouring, unless that is by a map.
   * @param {Bundle} bundle
   * @param {boolean} byDirection
   */
  colourByDirection(bundle, byDirection) {
    for (const other of this.bundles)
      other.byDirection = other === bundle ? byDirection : other.showsDirection;
    this.look.colouring = OWN_COLOURS;
    this.changed();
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
    if (region.role === "seed") active.dropSeed();
    active.regions = region.role === "seed" ? [region, ...active.regions] : [...active.regions, region];
    active.visible = this.look.regions = true;
    Object.assign(this, { placing: undefined, chosen: region, cursor: this.scene.confined(centre) });
    this.retrack(false);
    return region;
  }

  /**
   * @param {Region["role"]} role
   * @param {number} image
   */
  addMask(role, image) {
    const { active } = this;
    if (!active) return;
    const mask = { role, image, label: null };
    if (role === "seed") active.dropSeed();
    if (this.chosen && !active.regions.includes(this.chosen)) this.chosen = undefined;
    active.masks.push(mask);
    active.visible = this.look.regions = true;
    this.relabel(mask, this.scene.about.images[image].label);
  }

  /**
   * @param {MaskRegion} mask
   * @param {number | null} label
   */
  relabel(mask, label) {
    mask.label = label;
    this.retrack(false);
    this.showMask(mask);
  }

  /**
   * Moves the slices to it.
   * @param {MaskRegion} mask
   */
  async showMask(mask) {
    const fetched = this.images.mask(mask);
    await fetched.arrival;
    if (fetched.value?.centre) this.cursor = this.scene.confined(fetched.value.centre);
    this.changed();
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

  /** @param {Region | MaskRegion} region */
  removeRegion(region) {
    if (!this.active) return;
    this.active.regions = this.active.regions.filter((other) => other !== region);
    this.active.masks = this.active.masks.filter((other) => other !== region);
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

  /** @param {Partial<Plan>} plan */
  #add(plan) {
    if (!plan.colour) ++this.#bundlesMade;
    const defaults = {
      id: ++this.#lastId,
      file: null,
      name: `Bundle ${this.#bundlesMade}`,
      colour: BUNDLE_COLOURS[(this.#bundlesMade - 1) % BUNDLE_COLOURS.length],
      byDirection: false,
      visible: true,
      regions: [],
      masks: [],
      lengths: [null, null],
      settings: { ...(this.active?.isSeeded ? this.active : this.scene.about).settings },
      shelved: {},
    };
    const bundle = new Bundle({ ...defaults, ...plan }, this);
    this.bundles.push(bundle);
    this.activate(bundle);
    bundle.catchUp();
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
