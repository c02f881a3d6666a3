// The list of bundles.
import { button, checkbox, section, textInput } from "../common/controls.js";
import { element, live, liveList, shownIf, withText } from "../common/dom.js";
import { formatCount, formatValue } from "./format.js";
import { removeButton, row } from "./rows.js";
import { OWN_COLOURS } from "./scene.js";

/** @typedef {import("./workspace.js").Workspace} Workspace */
/** @typedef {import("./bundle.js").Bundle} Bundle */

/** @typedef {Record<string, (value: number) => string>} Wording By the letters of a column's name. */

/** @type {(count: number, words?: string) => string} */
const fibreCount = (count, words = "") =>
  `${formatCount(count)}${words} ${count === 1 && !words ? "fibre" : "fibres"}`;

/** @type {(name: string, unit?: string) => Wording[string]} */
const named = (name, unit = "") => (value) => `${name} ${formatValue(value)} ${unit}`.trim();

/** @type {Wording} */
const MAIN_FIGURES = { fibres: fibreCount, meanlengthmm: named("", "mm"), fa: named("FA") };
/** @type {Wording} */
const OTHER_FIGURES = {
  volumeml: named("", "ml"),
  ...Object.fromEntries(["md", "ad", "rd", "mk", "ak", "rk"].map((key) => [key, named(key.toUpperCase())])),
  atlasfa: named("atlas FA"),
};

/**
 * What bundles.csv says of a bundle.
 * @param {Bundle} bundle
 * @param {Wording} wording
 */
function tabled({ source }, wording) {
  return Object.entries(wording).flatMap(([key, word]) => {
    const value = source?.figures?.[key];
    return value === undefined ? [] : word(value);
  });
}

/** @param {Bundle} bundle */
function figuresOf({ summary, isDraft, selects, workspace }) {
  if (!summary) return [];
  const whole = selects && summary.total !== undefined ? ` of ${formatCount(summary.total)}` : "";
  if (summary.fibres === 0) return [whole && !isDraft ? fibreCount(0, whole) : "No fibres"];
  const count = fibreCount(summary.fibres, (isDraft ? "+" : "") + whole);
  const parts = [count, `${formatValue(summary.mean_length_mm)} mm`];
  if (summary.mean_value !== null)
    parts.push(`${workspace.scene.maps[0].name} ${formatValue(summary.mean_value)}`);
  return parts;
}

/** @param {Bundle} bundle */
function describe(bundle) {
  const { summary, isDraft, busy, isOnFods, source, selects, workspace } = bundle;
  if (busy && isOnFods && !workspace.scene.hasFods) return workspace.scene.awaitingFods;
  const parts =
    source?.status && !selects ? [source.status, ...tabled(bundle, MAIN_FIGURES)] : figuresOf(bundle);
  if (summary && summary.shown < summary.fibres) parts.push(`${formatCount(summary.shown)} drawn`);
  if (busy && !isDraft) parts.push(summary || parts.length > 0 ? "updating…" : "Working…");
  return parts.join(" · ");
}

/** @param {Bundle} bundle */
function bundleRow(bundle) {
  const { workspace } = bundle;
  const shown = checkbox("Show the bundle", {
    get: () => bundle.visible,
    set: (visible) => workspace.show([bundle], visible),
  });
  const colour = textInput("color", "Bundle colour", {
    get: () => bundle.colour,
    set: (value) => {
      Object.assign(bundle, { colour: value, byDirection: false });
      workspace.look.colouring = OWN_COLOURS;
      workspace.changed();
    },
  });
  const label = "Colour by direction";
  const byDirection = button("", () => workspace.colourByDirection(bundle, !bundle.showsDirection), {
    class: "by-direction",
    "aria-label": label,
    title: label,
  });
  for (const control of [shown, colour, byDirection]) control.disabled = bundle.isAbsent;
  const name = textInput("text", "Bundle name", {
    get: () => bundle.name,
    set: (value) => {
      bundle.name = value;
      workspace.changed();
    },
  });
  const heading = element(
    "div",
    {},
    shown,
    colour,
    live(byDirection, () => byDirection.setAttribute("aria-pressed", String(bundle.showsDirection))),
    live(name, () => {
      name.title = bundle.name;
      // The end of a long name tells the side.
      if (name !== document.activeElement) name.scrollLeft = name.scrollWidth;
    }),
    removeButton("Remove the bundle", () => workspace.removeBundle(bundle)),
  );
  const meaning = `Fibres, their mean length, and the mean of the map "${workspace.scene.maps[0].name}" at their points`;
  const isCurrent = () => workspace.active === bundle;
  const item = row(
    isCurrent,
    () => workspace.activate(bundle),
    heading,
    withText(element("p", { class: "note", title: meaning }), () => describe(bundle)),
    withText(element("p", { class: "more" }), () =>
      isCurrent() && !bundle.selects ? tabled(bundle, OTHER_FIGURES).join(" · ") : "",
    ),
    withText(element("p", { class: "error", role: "alert" }), () => bundle.error),
  );
  item.classList.toggle("named", Boolean(bundle.source?.is_named));
  item.classList.toggle("doubtful", ["sparse", "missing"].includes(bundle.source?.status ?? ""));
  return item;
}

/** @param {Workspace} workspace */
function bundleList(workspace) {
  /** @type {Bundle | undefined} */
  let revealed;
  const rows = liveList("bundles", () => workspace.bundles, bundleRow);
  return live(rows, (list) => {
    const { active, bundles } = workspace;
    if (!active || active === revealed) return;
    revealed = active;
    // Its row is filled only later in this frame.
    queueMicrotask(() => list.children[bundles.indexOf(active)]?.scrollIntoView({ block: "nearest" }));
  });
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
  const tracking = [
    button("New bundle", () => workspace.addBundle(workspace.cursor), {
      title: "Seeded where the slices meet",
    }),
    button(kind === "field" ? "Whole field" : "Whole brain", () => workspace.addWholeImage()),
  ];
  const duplicate = button("Duplicate", () => workspace.duplicate(), { title: "Copy the chosen bundle" });
  const actions = element(
    "div",
    { class: "buttons" },
    ...(kind === "maps" ? [] : tracking),
    live(duplicate, () => (duplicate.disabled = workspace.active?.isAbsent ?? true)),
    button("Open…", () => chooser.click(), { title: `A fibre file: ${formats.join(", ")}` }),
  );
  const namedBundles = () => workspace.bundles.filter(({ source }) => source?.is_named);
  const showing = element(
    "div",
    { class: "buttons" },
    button("Show named", () => workspace.show(namedBundles(), true)),
    button("Hide named", () => workspace.show(namedBundles(), false)),
  );
  return section(
    "Bundles",
    bundleList(workspace),
    shownIf(() => namedBundles().length > 1, showing),
    actions,
    chooser,
  );
}
