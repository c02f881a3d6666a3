// The controls of tracking and of the display.
import { checkbox, choice, numberInput, rangeInput, section, slider, toggle } from "../common/controls.js";
import { element, shownIf, withText } from "../common/dom.js";
import { imageLayer } from "./images.js";
import { DIRECTION, OWN_COLOURS } from "./scene.js";
import { clamp, withAxis } from "./vectors.js";

/** @typedef {import("./workspace.js").Workspace} Workspace */
/** @typedef {import("./bundle.js").Settings} Settings */

/**
 * Binds controls to the properties of an object.
 * @template Owner
 * @param {() => Owner} owner
 * @param {(moving: boolean) => void} after
 * @returns {<Key extends keyof Owner>(key: Key) => import("../common/controls.js").Binding<Owner[Key]>}
 */
function binder(owner, after) {
  return (key) => ({
    get: () => owner()[key],
    set: (value, moving) => {
      owner()[key] = value;
      after(moving);
    },
  });
}

/** @type {[Settings["integrator"], string][]} */
const INTEGRATORS = [
  ["euler", "Euler"],
  ["rk2", "RK2"],
  ["rk4", "RK4"],
  ["compare", "RK2 and RK4 together"],
];

/** @type {[string, string][]} */
const ALGORITHMS = [
  ["tensor", "Tensor"],
  ["deterministic", "FOD, deterministic"],
  ["probabilistic", "FOD, probabilistic"],
];

/** @param {Workspace} workspace */
export function trackingPanel(workspace) {
  const { kind, algorithms, settings } = workspace.scene.about;
  const current = () => workspace.active?.settings ?? settings;
  /**
   * Controls of an algorithm that is not in use show its defaults.
   * @param {Settings} defaults
   */
  const binderOf = (defaults) =>
    binder(
      () => (current().algorithm === defaults.algorithm ? current() : defaults),
      (moving) => workspace.retrack(moving),
    );
  /** @param {ReturnType<typeof binderOf>} bound */
  const integrator = (bound) => [
    choice("Integrator", INTEGRATORS, bound("integrator")),
    shownIf(
      () => current().integrator === "compare",
      element("p", { class: "note" }, "Figures and saved fibres are RK4's."),
    ),
  ];
  if (kind === "field") {
    const bound = binderOf(settings);
    return section(
      "Tracking",
      ...integrator(bound),
      slider("Seeds", { min: 10, max: 20_000 }, bound("seeds")),
      slider("Time step", { min: settings.step / 10, max: settings.step * 10 }, bound("step")),
      slider("Steps", { min: 10, max: 10_000 }, bound("steps")),
      element("div", { class: "toggles" }, toggle("Both ways", bound("both"))),
    );
  }

  const longest = Number((2 * workspace.scene.extent).toPrecision(1));
  const lengths = { step: longest / 400, unit: "mm" };
  /** @param {string} algorithm */
  const controlsOf = (algorithm) => {
    const { settings: defaults, limits } = algorithms[algorithm];
    const bound = binderOf(defaults);
    const onTensors = algorithm === "tensor";
    return [
      ...(onTensors ? integrator(bound) : []),
      slider("Seeds", { min: 10, max: 200_000 }, bound("seeds")),
      slider("Step", { min: defaults.step / 10, max: defaults.step * 4, unit: "mm" }, bound("step")),
      slider("Angle", { min: 1, max: limits.angle, step: 1, unit: "°" }, bound("angle")),
      onTensors
        ? slider("FA threshold", { min: 0, max: limits.fa_stop, step: 0.01 }, bound("fa_stop"))
        : slider("FOD cutoff", { min: 0, max: 5 * defaults.cutoff, step: 0.01 }, bound("cutoff")),
      slider("Min length", { ...lengths, min: 0, max: longest / 2 }, bound("min_length")),
      slider("Max length", { ...lengths, min: longest / 40, max: longest }, bound("max_length")),
    ];
  };
  const offered = ALGORITHMS.filter(([algorithm]) => algorithm in algorithms);
  const chooser = choice("Algorithm", offered, {
    get: () => current().algorithm ?? "",
    set: (algorithm) => {
      workspace.active?.switchTo(algorithm);
      workspace.retrack(false);
    },
  });
  return section(
    "Tracking",
    shownIf(() => offered.length > 1, chooser),
    ...offered.map(([algorithm]) =>
      shownIf(() => current().algorithm === algorithm, element("div", {}, ...controlsOf(algorithm))),
    ),
  );
}

/**
 * @param {Workspace} workspace
 * @param {import("../common/controls.js").Binding<import("./glyphs.js").Shape>} shape
 * @param {import("../common/controls.js").Binding<number>} size
 */
function glyphControls({ scene, look, glyphs }, shape, size) {
  const { kind } = scene.about;
  /** @type {[import("./glyphs.js").Shape, string][]} */
  const shapes = [
    ["principal", "Tensor directions"],
    ["peaks", "FOD peaks"],
    ["fods", "FODs"],
  ];
  const hasChoice = kind === "scan" || kind === "fod";
  const controls = element(
    "div",
    {},
    ...(hasChoice ? [choice("Glyphs show", shapes.slice(kind === "fod" ? 1 : 0), shape)] : []),
    slider("Glyph size", { min: 0.25, max: 4 }, size),
    withText(element("p", { class: "note" }), () =>
      glyphs.busy && !scene.hasFods ? scene.awaitingFods : "",
    ),
    withText(element("p", { class: "error", role: "alert" }), () => glyphs.error),
  );
  return shownIf(() => look.glyphs, controls);
}

/**
 * @param {Workspace} workspace
 * @param {string} name
 * @param {number} axis
 */
function sliceRow(workspace, name, axis) {
  const { scene, look } = workspace;
  const shown = binder(
    () => look.slices,
    () => workspace.changed(),
  )(axis);
  /** @type {import("../common/controls.js").Binding<number>} */
  const position = {
    get: () => workspace.cursor[axis],
    set: (mm) => workspace.moveCursor(withAxis(workspace.cursor, axis, mm)),
  };
  const scale = { min: scene.low[axis], max: scene.high[axis], step: scene.about.spacing[axis] / 2 };
  const label = element("label", {}, checkbox(`${name} slice in 3D`, shown), name);
  return element(
    "div",
    { class: "row" },
    label,
    rangeInput(name, scale, position),
    numberInput(name, position),
  );
}

/**
 * What the slices show, and which volume of it.
 * @param {Workspace} workspace
 * @param {[string, string][]} maps
 */
function layerControls(workspace, maps) {
  const { scene, look, images } = workspace;
  /** @type {[string, string][]} */
  const others = scene.about.images.map(({ name }, image) => [imageLayer(image), name]);
  const layer = choice("Slices show", [...maps, ...others], {
    get: () => look.layer,
    set: (value) => {
      Object.assign(look, { layer: value, volume: 0 });
      workspace.changed();
    },
  });
  const volumeRows = scene.about.images.flatMap(({ volumes, b_values }, image) => {
    if (volumes === 1) return [];
    const chooser = slider("Volume", { min: 0, max: volumes - 1, step: 1 }, {
      get: () => look.volume,
      set: (volume) => {
        look.volume = clamp(Math.round(volume), 0, volumes - 1);
        workspace.changed();
      },
    });
    const weighting = () =>
      look.volume in b_values ? `b = ${Math.round(b_values[look.volume])} s/mm²` : "";
    const note = withText(element("p", { class: "note" }), weighting);
    return shownIf(() => images.shown === image, element("div", {}, chooser, note));
  });
  const fault = () => (images.shown < 0 ? "" : images.backgroundError);
  return [layer, ...volumeRows, withText(element("p", { class: "error", role: "alert" }), fault)];
}

/** @param {Workspace} workspace */
export function displayPanel(workspace) {
  const { scene, look } = workspace;
  const bound = binder(
    () => look,
    (moving) => workspace.changed(moving),
  );
  const mapNames = scene.maps.map((map) => map.name);
  /** @type {(names: string[]) => [string, string][]} */
  const options = (names) => names.map((name) => [name, name]);
  return section(
    "Display",
    choice("Fibre colour", options([DIRECTION, ...mapNames, OWN_COLOURS]), bound("colouring")),
    slider("Fibre width", { min: look.width / 5, max: look.width * 5, unit: "mm" }, bound("width")),
    ...layerControls(workspace, options([...mapNames, DIRECTION])),
    slider("Brightness", { min: 0.25, max: 4 }, bound("brightness")),
    slider("Slice opacity", { min: 0, max: 1, step: 0.05 }, bound("opacity")),
    ...["Sagittal", "Coronal", "Axial"].map((name, axis) => sliceRow(workspace, name, axis)).reverse(),
    element(
      "div",
      { class: "toggles" },
      toggle("Glyphs", bound("glyphs")),
      toggle("Smooth slices", bound("smooth")),
      toggle("Show regions", bound("regions")),
      toggle("Fibres in 2D", bound("fibresOnSlices")),
      toggle("Radiological", bound("radiological")),
      toggle("White background", bound("white")),
    ),
    glyphControls(workspace, bound("glyphShape"), bound("glyphSize")),
  );
}
