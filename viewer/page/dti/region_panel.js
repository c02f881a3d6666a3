// The list of the active bundle's regions.
import { button, menu, numberInput, section, textInput } from "../common/controls.js";
import { element, live, liveList, shownIf, withText } from "../common/dom.js";
import { ROLES } from "./regions.js";
import { removeButton, row } from "./rows.js";
import { withAxis } from "./vectors.js";

/** @typedef {import("./workspace.js").Workspace} Workspace */
/** @typedef {import("./regions.js").Region} Region */
/** @typedef {import("./regions.js").Role} Role */

/** @type {[import("./regions.js").Shape, string][]} */
const SHAPES = [
  ["sphere", "Sphere"],
  ["box", "Box"],
];

/** @param {Role} role */
function roleTitle(role) {
  const title = element("b", {}, ROLES[role].name);
  title.style.color = ROLES[role].colour;
  return title;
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
      roleTitle(region.role),
      shape,
      removeButton("Remove the region", () => workspace.removeRegion(region)),
    ),
    numbers("Centre", ...centre),
    shownIf(() => region.shape === "sphere", numbers("Radius", radius)),
    shownIf(() => region.shape === "box", numbers("Sides", ...sides)),
  );
}

/**
 * @param {Workspace} workspace
 * @param {import("./images.js").MaskRegion} mask
 */
function maskRow(workspace, mask) {
  const { images, scene } = workspace;
  const { name } = scene.about.images[mask.image];
  const labels = live(element("div", { class: "labels" }), (holder) => {
    const listed = images.labels(mask.image);
    if (!listed || holder.childElementCount > 0 || (listed.length < 2 && mask.label === null)) return;
    /** @type {[string, string][]} */
    const options = listed.map(([label, text]) => [`${label}`, text ? `${text} (${label})` : `${label}`]);
    if (!listed.some(([label]) => label === mask.label) && mask.label !== null)
      options.unshift([String(mask.label), String(mask.label)]);
    holder.append(
      menu("Label", [["", "Every label"], ...options], {
        get: () => String(mask.label ?? ""),
        set: (label) => workspace.relabel(mask, label === "" ? null : Number(label)),
      }),
    );
  });
  const fault = () => {
    const { value, error } = images.mask(mask);
    return value?.centre === null ? "This region has no voxel." : error;
  };
  const title = element("span", { class: "file", title: `${name}: click to move the slices there` }, name);
  title.addEventListener("click", () => workspace.showMask(mask));
  const remove = removeButton("Remove the region", () => workspace.removeRegion(mask));
  return element(
    "li",
    {},
    element("div", {}, roleTitle(mask.role), title, remove),
    labels,
    withText(element("p", { class: "error", role: "alert" }), fault),
  );
}

/**
 * The limits on the length of a file's fibres. An empty box sets none.
 * @param {Workspace} workspace
 */
function lengthRow(workspace) {
  const inputs = ["Shortest fibre", "Longest fibre"].map((label, end) => {
    const input = textInput("number", label, {
      get: () => String(workspace.active?.lengths[end] ?? ""),
      set: (text) => {
        if (workspace.active) workspace.active.lengths[end] = text === "" ? null : Number(text);
        workspace.retrack(false);
      },
    });
    return Object.assign(input, { step: "any", placeholder: ["shortest", "longest"][end] });
  });
  const name = element("span", {}, "Length", element("small", {}, " mm"));
  return element("div", { class: "row even" }, name, ...inputs);
}

/** @param {Workspace} workspace */
export function regionPanel(workspace) {
  const { kind, images } = workspace.scene.about;
  const isOfFile = () => Boolean(workspace.active?.source);
  /** A shape, or the number of an image. */
  let form = String(SHAPES[0][0]);
  const shape = () => SHAPES.find(([value]) => value === form)?.[0];
  /** @type {[string, string][]} */
  const masks = images.flatMap(({ name, is_region, label }, image) =>
    is_region ? [[String(image), label === null ? name : `${name}:${label}`]] : [],
  );
  /** @param {Role | undefined} role */
  const startPlacing = (role, placed = shape()) =>
    workspace.startPlacing(role && placed && { role, shape: placed });
  const shapeMenu = menu("Shape of a new region", [...SHAPES, ...masks], {
    get: () => form,
    set: (value) => {
      form = value;
      startPlacing(workspace.placing?.role);
    },
  });
  /** @type {Role[]} */
  const roles = ["seed", "include", "exclude"];
  const adders = roles.map((role) => {
    const isPlacing = () => workspace.placing?.role === role;
    const adder = button(`+ ${ROLES[role].name}`, () =>
      shape() ? startPlacing(isPlacing() ? undefined : role) : workspace.addMask(role, Number(form)),
    );
    const isOffered = () => (role === "seed" ? !isOfFile() : isOfFile() || kind !== "field");
    return live(shownIf(isOffered, adder), () => adder.setAttribute("aria-pressed", String(isPlacing())));
  });
  addEventListener("keydown", ({ key }) => key === "Escape" && startPlacing(undefined));
  const hint = () => {
    if (workspace.placing) return "Click in any view to place it, or press Esc.";
    if (isOfFile()) return workspace.active?.selects ? "" : "Add regions to choose among its fibres.";
    return workspace.active?.isSeeded ? "" : "With no seed region, seeds fall everywhere.";
  };
  return section(
    "Regions",
    liveList(
      "regions",
      () => [...(workspace.active?.regions ?? []), ...(workspace.active?.masks ?? [])],
      (region) => ("image" in region ? maskRow(workspace, region) : regionRow(workspace, region)),
    ),
    element("div", { class: "row" }, element("span", {}, "New region"), shapeMenu),
    element("div", { class: "buttons" }, ...adders),
    withText(element("p", { class: "note" }), hint),
    shownIf(isOfFile, lengthRow(workspace)),
  );
}
