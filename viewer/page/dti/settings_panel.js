// The controls of tracking and of the display.
import { checkbox, choice, numberInput, rangeInput, section, slider, toggle } from "../common/controls.js";
import { element, shownIf } from "../common/dom.js";
import { DIRECTION } from "./scene.js";
import { withAxis } from "./vectors.js";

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

/** @param {Workspace} workspace */
export function trackingPanel(workspace) {
  const { kind, limits, settings } = workspace.scene.about;
  const bound = binder(
    () => workspace.active?.settings ?? settings,
    (moving) => workspace.retrack(moving),
  );
  const step = { min: settings.step / 10, max: settings.step * 10 };
  const longest = Number((2 * workspace.scene.extent).toPrecision(1));
  const ofTensor = () => [
    slider("Step", { ...step, max: settings.step * 4, unit: "mm" }, bound("step")),
    slider("Angle", { min: 1, max: limits.angle, step: 1, unit: "°" }, bound("angle")),
    slider("FA threshold", { min: 0, max: limits.fa_stop, step: 0.01 }, bound("fa_stop")),
    slider("Min length", { min: 0, max: longest / 2, step: longest / 400, unit: "mm" }, bound("min_length")),
    slider(
      "Max length",
      { min: longest / 40, max: longest, step: longest / 400, unit: "mm" },
      bound("max_length"),
    ),
  ];
  const ofField = () => [
    slider("Time step", step, bound("step")),
    slider("Steps", { min: 10, max: 10_000 }, bound("steps")),
    element("div", { class: "toggles" }, toggle("Both ways", bound("both"))),
  ];
  return section(
    "Tracking",
    choice("Integrator", INTEGRATORS, bound("integrator")),
    shownIf(
      () => workspace.active?.settings.integrator === "compare",
      element("p", { class: "note" }, "Figures and saved fibres are RK4's."),
    ),
    slider("Seeds", { min: 10, max: kind === "tensor" ? 200_000 : 20_000 }, bound("seeds")),
    ...(kind === "tensor" ? ofTensor() : ofField()),
  );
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
    choice("Fibre colour", options([DIRECTION, ...mapNames, "Bundle"]), bound("colouring")),
    slider("Fibre width", { min: look.width / 5, max: look.width * 5, unit: "mm" }, bound("width")),
    choice("Slices show", options([...mapNames, DIRECTION]), bound("layer")),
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
  );
}
