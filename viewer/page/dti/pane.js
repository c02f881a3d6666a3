// One of the four views on the page.
import { byId } from "../common/dom.js";
import { Camera, View } from "./camera.js";
import { drawOverlay } from "./overlay.js";

/** Azimuth and elevation: from the front left, and a little above. */
export const OPENING_ANGLES = [55, 20];

export class Pane {
  stale = true;

  /**
   * @param {string} id
   * @param {number | null} axis The world axis that it cuts; null for the 3D view.
   * @param {import("./renderer.js").Renderer} renderer
   */
  constructor(id, axis, renderer) {
    this.canvas = /** @type {HTMLCanvasElement} */ (byId(id));
    this.axis = axis;
    this.renderer = renderer;
    this.workspace = renderer.workspace;
    const { scene } = this.workspace;
    // The corners of a box reach further than a head does.
    const roomInSpace = scene.about.kind === "field" ? 0.8 : 0.53;
    this.camera = new Camera(scene.centre, (axis === null ? roomInSpace : 0.58) * scene.extent);
    this.camera.orbit(OPENING_ANGLES[0], OPENING_ANGLES[1]);
  }

  view() {
    if (this.axis !== null) this.camera.faceSlice(this.axis, this.workspace.look.radiological);
    const { clientWidth, clientHeight } = this.canvas;
    return new View(this.camera, Math.max(clientWidth, 1), Math.max(clientHeight, 1), this.axis);
  }

  /**
   * @param {HTMLCanvasElement} target Its own canvas, or one for a picture.
   * @param {number} density Pixels of the target for each CSS pixel.
   */
  paint(target, density) {
    const view = this.view();
    const [width, height] = [view.width, view.height].map((side) => Math.max(1, Math.round(side * density)));
    if (target.width !== width || target.height !== height) Object.assign(target, { width, height });
    const pen = /** @type {CanvasRenderingContext2D} */ (target.getContext("2d"));
    this.renderer.draw(pen, view);
    drawOverlay(pen, view, this.workspace, target !== this.canvas);
  }
}
