// The lists of bundles and of the active bundle's regions.
import { button, checkbox, menu, numberInput, section, textInput } from "../common/controls.js";
import { element, live, liveList, shownIf, withText } from "../common/dom.js";
import { formatCount, formatValue } from "./format.js";
import { ROLES } from "./regions.js";
import { DECONVOLVING } from "./scene.js";
import { withAxis } from "./vectors.js";

/** @typedef {import("./workspace.js").Workspace} Workspace */
/** @typedef {import("./bundle.js").Bundle} Bundle */
/** @typedef {import("./regions.js").Region} Region */

/** @type {[import("./regions.js").Shape, string][]} */
const SHAPES = [
  ["sphere", "Sphere"],
  ["box", "Box"],
];

/** @param {Bundle} bundle */
function describe({ summary, error, isDraft, busy, isOnFods, workspace }) {
  if (busy && isOnFods && !workspace.scene.hasFods) return DECONVOLVING;
  if (!summary) return error ? "" : "Working…";
  if (summary.fibres === 0) return "No fibres";
  const count = `${formatCount(summary.fibres)}${isDraft ? "+" : ""} ${summary.fibres === 1 ? "fibre" : "fibres"}`;
  const parts = [count, `${formatValue(summary.mean_length_mm)} mm`];
  if (summary.mean_value !== null)
    parts.push(`${workspace.scene.maps[0].name} ${formatValue(summary.mean_value)}`);
  if (summary.shown < summary.fibres) parts.push(`${formatCount(summary.shown)} drawn`);
  if (busy && !isDraft) parts.push("updating…");
  return parts.join(" · ");
}

/**
 * A row of a list, which a click or the keyboard makes the current one.
 * @param {() => boolean} isCurrent
 * @param {() => void} makeCurrent
 * @param {HTMLElement[]} children
 */
function row(isCurrent, makeCurrent, ...children) {
  const item = element("li", {}, ...children);
  for (const type of ["click", "keyup"]) {
    item.addEventListener(type, ({ target }) => {
      const isAside = target instanceof Element && target.matches(".remove, [type=checkbox]");
      if (!isAside && !isCurrent()) makeCurrent();
    });
  }
  return live(item, () => item.setAttribute("aria-current", String(isCurrent())));
}

/** @type {(label: string, action: () => void) => HTMLElement} */
const removeButton = (label, action) =>
  button("×", action, { class: "remove", "aria-label": label, title: label });

/** @param {Bundle} bundle */
function bundleRow(bundle) {
  const { workspace } = bundle;
  /**
   * @template {"name" | "colour" | "visible"} Key
   * @param {Key} key
   * @returns {import("../common/controls.js").Binding<Bundle[Key]>}
   */
  const bound = (key) => ({
    get: () => bundle[key],
    set: (value) => {
      bundle[key] = value;
      if (key === "colour") workspace.look.colouring = "Bundle";
      workspace.changed();
    },
  });
  const heading = element(
    "div",
    {},
    checkbox("Show the bundle", bound("visible")),
    textInput("color", "Bundle colour", bound("colour")),
    textInput("text", "Bundle name", bound("name")),
    removeButton("Remove the bundle", () => workspace.removeBundle(bundle)),
  );
  const meaning = `Fibres, their mean length, and the mean of the map "${workspace.scene.maps[0].name}" at their points`;
  return row(
    () => workspace.active === bundle,
    () => workspace.activate(bundle),
    heading,
    withText(element("p", { class: "note", title: meaning }), () => describe(bundle)),
    withText(element("p", { class: "error", role: "alert" }), () => bundle.error),
  );
}

/** @param {Workspace} workspace */
export function bundlePanel(workspace) {
  const { kind, formats } = workspace.scene.about;
  const accept = formats.map((format) => `.${format}`).join();
  const chooser = element("input", { type: "file", accept, multiple: "", hidden: "" });
  chooser.addEventListener("change", () => {
    for (const file of chooser.files ?? []) workspace.addFile(file);
    chooser.value = "";
  });
  addEventListener("dragover", (event) => event.preventDefault());
  addEventListener("drop", (event) => {
    event.preventDefault();
    for (const file of event.dataTransfer?.files ?? []) workspace.addFile(file);
  });
  const actions = element(
    "div",
    { class: "buttons" },
    button("New bundle", () => workspace.addBundle(workspace.cursor), {
      title: "Seeded where the slices meet",
    }),
    button(kind === "field" ? "Whole field" : "Whole brain", () => workspace.addWholeImage()),
    button("Open…", () => chooser.click(), { title: `A fibre file: ${formats.join(", ")}` }),
  );
  return section(
    "Bundles",
    liveList("bundles", () => workspace.bundles, bundleRow),
    actions,
    chooser,
  );
}

/**
 * @param {Workspace} workspace
 * @param {Region} region
 */
function regionRow(workspace, region) {
  /** @param {Partial<Region>} change */
  const reshape = (change) => workspace.reshape(region, change, false);
  const showCentre = () => workspace.moveCursor(region.centre);
  /** @type {(title: string, ...inputs: HTMLElement[]) => HTMLElement} */
  const numbers = (title, ...inputs) =>
    element("div", { class: "numbers" }, element("small", {}, title), ...inputs);
  const centre = [..."xyz"].map((name, axis) =>
    numberInput(`Centre ${name}`, {
      get: () => region.centre[axis],
      set: (mm) => {
        reshape({ centre: withAxis(region.centre, axis, mm) });
        showCentre();
      },
    }),
  );
  const sides = [..."xyz"].map((name, axis) =>
    numberInput(`Side ${name}`, {
      get: () => 2 * region.half[axis],
      set: (mm) => reshape({ half: withAxis(region.half, axis, mm / 2) }),
    }),
  );
  const radius = numberInput("Radius", {
    get: () => region.half[0],
    set: (mm) => reshape({ half: [mm, mm, mm] }),
  });
  const title = element("b", {}, ROLES[region.role].name);
  title.style.color = ROLES[region.role].colour;
  const shape = menu("Shape", SHAPES, { get: () => region.shape, set: (value) => reshape({ shape: value }) });
  return row(
    () => workspace.chosen === region,
    () => {
      workspace.choose(region);
      showCentre();
    },
    element(
      "div",
      {},
      title,
      shape,
      removeButton("Remove the region", () => workspace.removeRegion(region)),
    ),
    numbers("Centre", ...centre),
    shownIf(() => region.shape === "sphere", numbers("Radius", radius)),
    shownIf(() => region.shape === "box", numbers("Sides", ...sides)),
  );
}

/** @param {Workspace} workspace */
export function regionPanel(workspace) {
  /** @type {import("./regions.js").Role[]} */
  const roles = workspace.scene.about.kind === "field" ? ["seed"] : ["seed", "include", "exclude"];
  let shape = SHAPES[0][0];
  const shapeMenu = menu("Shape of a new region", SHAPES, {
    get: () => shape,
    set: (value) => {
      shape = value;
      workspace.startPlacing(workspace.placing && { role: workspace.placing.role, shape });
    },
  });
  const adders = roles.map((role) => {
    const isPlacing = () => workspace.placing?.role === role;
    const adder = button(`+ ${ROLES[role].name}`, () =>
      workspace.startPlacing(isPlacing() ? undefined : { role, shape }),
    );
    return live(adder, () => adder.setAttribute("aria-pressed", String(isPlacing())));
  });
  addEventListener("keydown", ({ key }) => key === "Escape" && workspace.startPlacing(undefined));
  const hint = () => {
    if (workspace.placing) return "Click in any view to place it, or press Esc.";
    return workspace.active?.seed ? "" : "With no seed region, seeds fall everywhere.";
  };
  return section(
    "Regions",
    liveList(
      "regions",
      () => workspace.active?.regions ?? [],
      (region) => regionRow(workspace, region),
    ),
    element("div", { class: "buttons" }, ...adders, shapeMenu),
    withText(element("p", { class: "note" }), hint),
  );
}
