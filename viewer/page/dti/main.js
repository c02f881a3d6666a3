// Puts the page together, and draws it at most once a frame.
import { button } from "../common/controls.js";
import { byId, element, live, refresh, shownIf, withText } from "../common/dom.js";
import { messageOf, showBanner, watchServer } from "../common/server.js";
import { bundlePanel } from "./bundle_panel.js";
import { listenTo } from "./gestures.js";
import { History } from "./history.js";
import { OPENING_ANGLES, Pane } from "./pane.js";
import { regionPanel } from "./region_panel.js";
import { Renderer } from "./renderer.js";
import { savePanel } from "./save_panel.js";
import { Scene } from "./scene.js";
import { displayPanel, trackingPanel } from "./settings_panel.js";
import { readout, timing } from "./status.js";
import { Workspace } from "./workspace.js";

/** Azimuth and elevation. */
const VIEWPOINTS = { Left: [90, 0], Right: [-90, 0], Front: [0, 0], Back: [180, 0], Top: [180, 90] };

/** @param {Pane[]} panes The 3D view first. */
function viewpointButtons(panes) {
  const { camera, workspace } = panes[0];
  /** @param {number[]} angles */
  const lookFrom = ([azimuth, elevation]) => {
    camera.orbit(azimuth, elevation);
    workspace.changed();
  };
  const reset = () => {
    for (const pane of panes) pane.camera.fit();
    lookFrom(OPENING_ANGLES);
  };
  const buttons = Object.entries(VIEWPOINTS).map(([name, angles]) => button(name, () => lookFrom(angles)));
  return element("div", { class: "buttons" }, ...buttons, button("Reset", reset));
}

/** @param {History} history */
function historyButtons(history) {
  const undo = button("Undo", () => history.undo(), { title: "Ctrl-Z" });
  const redo = button("Redo", () => history.redo(), { title: "Ctrl-Shift-Z" });
  return [
    live(undo, () => (undo.disabled = !history.canUndo)),
    live(redo, () => (redo.disabled = !history.canRedo)),
  ];
}

/**
 * @param {Workspace} workspace
 * @param {Pane[]} panes
 * @param {History} history
 */
function drawOnChange(workspace, panes, history) {
  let frameIsDue = false;
  const drawFrame = () => {
    history.note();
    frameIsDue = false;
    refresh(document.body);
    for (const pane of panes) {
      if (pane.stale) pane.paint(pane.canvas, devicePixelRatio);
      pane.stale = false;
    }
    const { moving, glyphs, images, bundles } = workspace;
    const isBusy = moving || frameIsDue || [glyphs, images, ...bundles].some(({ busy }) => busy);
    document.body.setAttribute("aria-busy", String(isBusy));
  };
  workspace.onChange = (stale) => {
    for (const pane of panes) pane.stale ||= stale === "all" || stale === pane;
    if (frameIsDue) return;
    frameIsDue = true;
    document.body.setAttribute("aria-busy", "true");
    requestAnimationFrame(drawFrame);
  };
  new ResizeObserver(() => workspace.changed()).observe(panes[0].canvas);
}

async function start() {
  const scene = await Scene.load();
  byId("name").textContent = scene.about.name;
  document.title = `${scene.about.name} – Tracta`;
  const workspace = new Workspace(scene);
  const renderer = new Renderer(workspace);
  const axes = { space: null, axial: 2, coronal: 1, sagittal: 0 };
  const panes = Object.entries(axes).map(([id, axis]) => new Pane(id, axis, renderer));
  panes.forEach(listenTo);

  const isTracked = () => workspace.active?.file === null;
  byId("controls").append(
    bundlePanel(workspace),
    shownIf(() => workspace.active?.isAbsent === false, regionPanel(workspace)),
    shownIf(isTracked, trackingPanel(workspace)),
    savePanel(workspace, panes),
    displayPanel(workspace),
  );
  byId("space-pane").append(viewpointButtons(panes));
  withText(byId("readout"), () => readout(workspace));
  withText(byId("timing"), () => timing(workspace));

  workspace.open();
  const history = new History(workspace);
  byId("history").append(...historyButtons(history));
  drawOnChange(workspace, panes, history);
  workspace.changed();
  watchServer(() => {
    for (const bundle of workspace.bundles) if (bundle.error) bundle.update(false);
    workspace.images.retry();
    workspace.glyphs.retry();
  });
}

start().catch((error) => {
  showBanner(messageOf(error));
  document.body.setAttribute("aria-busy", "false");
});
