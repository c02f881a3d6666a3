// What is drawn flat over a view: regions, the crosshair, the sides, the scale and the key to colours.
import { MAP_COLOURS } from "./fibre_painter.js";
import { formatValue } from "./format.js";
import { ROLES, faces, handles, isInView, shownRadius } from "./regions.js";
import { COMPARED_COLOURS } from "./renderer.js";
import { OWN_COLOURS } from "./scene.js";
import { AXES, times } from "./vectors.js";

/** @typedef {CanvasRenderingContext2D} Pen */
/** @typedef {import("./camera.js").View} View */
/** @typedef {import("./workspace.js").Workspace} Workspace */

/** The negative and the positive end of each world axis. */
const SIDES = ["LR", "PA", "IS"];
const MARGIN = 11;
const MOST_KEY_ROWS = 12;
const FONT = "11px system-ui, sans-serif";

/**
 * @param {Pen} pen
 * @param {View} view
 * @param {Workspace} workspace
 * @param {boolean} forPicture Leaves out what only serves the hand.
 */
export function drawOverlay(pen, view, workspace, forPicture) {
  const { look, cursor, active, scene } = workspace;
  const ink = look.white ? "#20242b" : "#d5dae3";
  pen.save();
  pen.scale(pen.canvas.width / view.width, pen.canvas.height / view.height);
  if (view.axis !== null && !forPicture) drawCrosshair(pen, view, cursor);
  for (const region of look.regions && active?.visible ? active.regions : []) {
    if (isInView(region, view, cursor)) drawRegion(pen, view, region, cursor);
    if (region === workspace.chosen && !forPicture) drawHandles(pen, view, region, cursor);
  }
  pen.fillStyle = ink;
  pen.strokeStyle = look.white ? "white" : "black";
  pen.lineWidth = 2.5;
  pen.lineJoin = "round";
  pen.textBaseline = "middle";
  drawSides(pen, view);
  pen.font = FONT;
  pen.textAlign = "left";
  if (view.axis === null) {
    drawScale(pen, view);
    drawKey(pen, view, workspace);
  } else {
    write(pen, `${"xyz"[view.axis]} = ${cursor[view.axis].toFixed(scene.decimals)}`, 6, view.height - MARGIN);
  }
  pen.restore();
}

/**
 * With a rim of the background's colour, so that it can be read over an image.
 * @type {(pen: Pen, text: string, x: number, y: number) => void}
 */
function write(pen, text, x, y) {
  pen.strokeText(text, x, y);
  pen.fillText(text, x, y);
}

/** @type {(pen: Pen, view: View, cursor: number[]) => void} */
function drawCrosshair(pen, view, cursor) {
  const [x, y] = view.project(cursor);
  const gap = 10;
  const end = 2 * MARGIN;
  pen.fillStyle = "#62b0ff70";
  pen.fillRect(end, y - 0.5, Math.max(0, x - gap - end), 1);
  pen.fillRect(x + gap, y - 0.5, Math.max(0, view.width - end - x - gap), 1);
  pen.fillRect(x - 0.5, end, 1, Math.max(0, y - gap - end));
  pen.fillRect(x - 0.5, y + gap, 1, Math.max(0, view.height - end - y - gap));
}

/** @type {(pen: Pen, view: View, region: import("./regions.js").Region, cursor: number[]) => void} */
function drawRegion(pen, view, region, cursor) {
  const { colour } = ROLES[region.role];
  pen.strokeStyle = colour;
  if (region.shape === "sphere") {
    const [x, y] = view.project(region.centre);
    const radius = shownRadius(region, view, cursor) * view.pixelsPerMm;
    const sheen = pen.createRadialGradient(x - 0.3 * radius, y - 0.35 * radius, 0, x, y, radius);
    sheen.addColorStop(0, "#ffffff70");
    sheen.addColorStop(0.45, `${colour}30`);
    sheen.addColorStop(1, `${colour}70`);
    pen.fillStyle = view.axis === null ? sheen : `${colour}28`;
    pen.lineWidth = 1.5;
    pen.beginPath();
    pen.arc(x, y, radius, 0, 2 * Math.PI);
    pen.fill();
    pen.stroke();
    return;
  }
  pen.lineJoin = "round";
  pen.fillStyle = `${colour}28`;
  for (const { axis, side, corners } of faces(region)) {
    const inFront = side * view.toward[axis] > 0;
    pen.lineWidth = inFront ? 1.5 : 0.4;
    pen.beginPath();
    for (const [x, y] of corners.map((corner) => view.project(corner))) pen.lineTo(x, y);
    pen.closePath();
    if (inFront) pen.fill();
    pen.stroke();
  }
}

/** @type {(pen: Pen, view: View, region: import("./regions.js").Region, cursor: number[]) => void} */
function drawHandles(pen, view, region, cursor) {
  pen.fillStyle = "white";
  pen.strokeStyle = "black";
  pen.lineWidth = 1;
  for (const { place } of handles(region, view, cursor)) {
    const [x, y] = view.project(place);
    pen.fillRect(x - 3, y - 3, 6, 6);
    pen.strokeRect(x - 3, y - 3, 6, 6);
  }
}

/**
 * Each letter stands at the edge to which its direction points. Left and right stay the longest.
 * @type {(pen: Pen, view: View) => void}
 */
function drawSides(pen, view) {
  pen.textAlign = "center";
  SIDES.forEach((letters, axis) => {
    pen.font = axis === 0 ? "bold 14px system-ui, sans-serif" : FONT;
    [-1, 1].forEach((sign, end) => {
      const [x, y] = view.projectDirection(times(AXES[axis], sign));
      if (Math.hypot(x, y) < (axis === 0 ? 0.15 : 0.5)) return;
      const reach = Math.min(
        (view.width / 2 - MARGIN) / Math.abs(x),
        (view.height / 2 - MARGIN) / Math.abs(y),
      );
      write(pen, letters[end], view.width / 2 + reach * x, view.height / 2 + reach * y);
    });
  });
}

/** @type {(pen: Pen, view: View) => void} */
function drawScale(pen, view) {
  const longestMm = 90 / view.pixelsPerMm;
  const decade = 10 ** Math.floor(Math.log10(longestMm));
  const mm = decade * ([5, 2].find((factor) => factor * decade <= longestMm) ?? 1);
  pen.fillRect(24, view.height - 26, mm * view.pixelsPerMm, 2);
  write(pen, `${Number(mm.toPrecision(1))} mm`, 24, view.height - 36);
}

/** @type {(pen: Pen, view: View, workspace: Workspace) => void} */
function drawKey(pen, view, { scene, look, bundles }) {
  const [width, left, top] = [110, view.width - 140, view.height - 44];
  const shown = bundles.filter((bundle) => bundle.visible);
  const map = scene.maps.find(({ name }) => name === look.colouring);
  const hasBar = map && shown.some((bundle) => bundle.fibres.length === 1);
  if (hasBar) {
    write(pen, `${map.name} ${map.unit}`, left, top - 9);
    write(pen, "0", left, top + 18);
    pen.textAlign = "right";
    write(pen, formatValue(map.high), left + width, top + 18);
    const ramp = pen.createLinearGradient(left, 0, left + width, 0);
    MAP_COLOURS.forEach((colour, stop) => ramp.addColorStop(stop / (MAP_COLOURS.length - 1), colour));
    pen.fillStyle = ramp;
    pen.fillRect(left, top, width, 9);
  }
  const named = shown.filter(({ fibres, byDirection }) => fibres.length === 1 && !byDirection);
  // A longer key would hide the fibres, and the list of bundles has the same colours.
  const hasKey = look.colouring === OWN_COLOURS && named.length <= MOST_KEY_ROWS;
  const entries = hasKey ? named.map(({ name, colour }) => [name, colour]) : [];
  if (shown.some((bundle) => bundle.fibres.length === 2)) entries.push(...Object.entries(COMPARED_COLOURS));
  pen.font = `bold ${FONT}`;
  pen.textAlign = "right";
  entries.reverse().forEach(([name, colour], row) => {
    pen.fillStyle = colour;
    write(pen, name, left + width, top + (hasBar ? -30 : 14) - 16 * row);
  });
}
