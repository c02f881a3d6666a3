// What the pointer and the keys do in a view.
import { pointAt, sliceAt } from "./picking.js";
import { alongAxis, covers, handles } from "./regions.js";
import { AXES, clamp, minus, moved, withAxis } from "./vectors.js";

/** @typedef {import("./pane.js").Pane} Pane */
/** @typedef {(pixel: number[]) => void} Drag */

const GRIP_PIXELS = 5;
const DEGREES_PER_PIXEL = 0.4;
/** A mouse wheel's notch is at least this; a touch pad sends less at a time. */
const WHEEL_PER_SLICE = 40;
/** @type {Record<string, number[] | undefined>} Rightwards and upwards. */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

/** @type {(event: MouseEvent) => number[]} */
const pixelOf = (event) => [event.offsetX, event.offsetY];

/**
 * The region under a pixel, and the handle if that is much nearer than the region's centre.
 * @param {Pane} pane
 * @param {number[]} pixel
 */
function gripAt(pane, pixel) {
  const { active, chosen, cursor, look } = pane.workspace;
  if (!look.regions || !active?.visible) return undefined;
  const view = pane.view();
  /** @type {(point: number[]) => number} */
  const distance = (point) => Math.hypot(...view.project(point).map((value, axis) => value - pixel[axis]));
  if (chosen) {
    const reach = Math.min(GRIP_PIXELS, distance(chosen.centre) / 2);
    const handle = handles(chosen, view, cursor).find(({ place }) => distance(place) < reach);
    if (handle) return { region: chosen, handle };
  }
  // The smallest, so that a region inside another can be reached.
  const region = active.regions
    .filter((candidate) => covers(candidate, view, cursor, pixel, GRIP_PIXELS / 2))
    .sort((a, b) => Math.max(...a.half) - Math.max(...b.half))
    .at(0);
  return region && { region, handle: undefined };
}

/**
 * Does what a press does, and returns what dragging on from it does.
 * @param {Pane} pane
 * @param {PointerEvent} event
 * @returns {Drag}
 */
function press(pane, event) {
  const { workspace, camera } = pane;
  const view = pane.view();
  const start = pixelOf(event);
  /** @type {(pixel: number[]) => number[]} */
  const shift = (pixel) => minus(view.unproject(pixel), view.unproject(start));

  if (event.button !== 0 || event.shiftKey) {
    return (pixel) => {
      camera.centre = minus(view.centre, shift(pixel));
      workspace.cameraMoved(pane);
    };
  }

  const slice = event.altKey && view.axis === null && sliceAt(view, workspace, start);
  if (slice) {
    const { cursor } = workspace;
    return (pixel) =>
      workspace.moveCursor(moved(cursor, AXES[slice.axis], alongAxis(view, slice.axis, shift(pixel))));
  }

  const placed = workspace.place(pointAt(view, workspace, start) ?? view.unproject(start, workspace.cursor));
  const grip = placed ? { region: placed, handle: undefined } : gripAt(pane, start);
  if (grip) {
    const { region, handle } = grip;
    const { centre } = region;
    workspace.choose(region);
    if (handle)
      return (pixel) => workspace.reshape(region, handle.drag(moved(handle.place, shift(pixel), 1)), true);
    return (pixel) => workspace.moveRegion(region, moved(centre, shift(pixel), 1), view.axis);
  }

  if (view.axis !== null) {
    /** @type {Drag} */
    const pointTo = (pixel) => workspace.moveCursor(view.unproject(pixel, workspace.cursor));
    pointTo(start);
    return pointTo;
  }
  const { azimuth, elevation } = camera;
  return ([x, y]) => {
    camera.orbit(
      azimuth - (x - start[0]) * DEGREES_PER_PIXEL,
      elevation + (y - start[1]) * DEGREES_PER_PIXEL,
    );
    workspace.cameraMoved(pane);
  };
}

/**
 * @param {Pane} pane
 * @param {number[]} pixel
 */
function pointerShape(pane, pixel) {
  if (pane.workspace.placing) return "copy";
  const grip = gripAt(pane, pixel);
  if (grip) return grip.handle ? "nwse-resize" : "move";
  return pane.axis === null ? "grab" : "crosshair";
}

/** @param {Pane} pane */
function listenToPointer(pane) {
  const { canvas, workspace } = pane;
  /** @type {Drag | null} */
  let drag = null;
  canvas.addEventListener("pointerdown", (event) => {
    canvas.setPointerCapture(event.pointerId);
    drag = press(pane, event);
  });
  canvas.addEventListener("pointermove", (event) => {
    const pixel = pixelOf(event);
    if (drag) drag(pixel);
    else canvas.style.cursor = pointerShape(pane, pixel);
    workspace.hover(drag ? undefined : pointAt(pane.view(), workspace, pixel));
  });
  canvas.addEventListener("lostpointercapture", () => (drag = null));
  canvas.addEventListener("pointerleave", () => workspace.hover(undefined));
  canvas.addEventListener("contextmenu", (event) => event.preventDefault());
  canvas.addEventListener("dblclick", (event) => {
    const point = pointAt(pane.view(), workspace, pixelOf(event));
    if (point) workspace.seedAt(point);
  });
}

/** @param {Pane} pane */
function listenToWheel(pane) {
  const { workspace, axis } = pane;
  let turned = 0;
  /** @param {WheelEvent} event */
  const onWheel = (event) => {
    event.preventDefault();
    const delta =
      event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? event.deltaY : event.deltaY * WHEEL_PER_SLICE;
    if (axis === null || event.ctrlKey) {
      pane.camera.zoom(Math.exp(-clamp(delta, -60, 60) / 400), pane.view().unproject(pixelOf(event)));
      workspace.cameraMoved(pane);
      return;
    }
    turned += delta;
    if (Math.abs(turned) < WHEEL_PER_SLICE) return;
    // From one voxel's centre to the next, so that rounding does not add up.
    const { origin, spacing } = workspace.scene.about;
    const slice = Math.round((workspace.cursor[axis] - origin[axis]) / spacing[axis]) - Math.sign(turned);
    workspace.moveCursor(withAxis(workspace.cursor, axis, origin[axis] + slice * spacing[axis]));
    workspace.hover(undefined);
    turned = 0;
  };
  pane.canvas.addEventListener("wheel", onWheel, { passive: false });
}

/** @param {Pane} pane */
function listenToKeys(pane) {
  const { workspace } = pane;
  pane.canvas.addEventListener("keydown", (event) => {
    const { chosen, scene } = workspace;
    const arrow = ARROWS[event.key];
    if (!chosen) return;
    if (event.key === "Delete" || event.key === "Backspace") workspace.removeRegion(chosen);
    if (!arrow) return;
    event.preventDefault();
    const { right, up } = pane.view();
    const step = scene.voxelMm / 2;
    workspace.moveRegion(
      chosen,
      moved(moved(chosen.centre, right, arrow[0] * step), up, arrow[1] * step),
      pane.axis,
    );
  });
}

/** @param {Pane} pane */
export function listenTo(pane) {
  listenToPointer(pane);
  listenToWheel(pane);
  listenToKeys(pane);
}
