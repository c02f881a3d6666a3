// Saving fibres, pictures and commands. Files reach the user as downloads, also through a tunnel.
import { button, menu, section } from "../common/controls.js";
import { download, element, live, shownIf, withText } from "../common/dom.js";
import { messageOf } from "../common/server.js";
import { fileStem, withoutExtension } from "./format.js";

/** @typedef {import("./bundle.js").Bundle} Bundle */
/** @typedef {import("./pane.js").Pane} Pane */

/** The longer side: a page's width at over 400 dots an inch. */
const PICTURE_PIXELS = 3000;

/**
 * The views as they lie on the page, drawn anew at the size of a picture.
 * @param {Pane[]} panes
 * @returns {Promise<Blob>}
 */
function picture(panes) {
  const boxes = panes.map((pane) => pane.canvas.getBoundingClientRect());
  const { left, top } = boxes[0];
  const width = Math.max(...boxes.map((box) => box.right)) - left;
  const height = Math.max(...boxes.map((box) => box.bottom)) - top;
  const density = PICTURE_PIXELS / Math.max(width, height);
  const whole = element("canvas", {
    width: Math.round(width * density),
    height: Math.round(height * density),
  });
  const pen = /** @type {CanvasRenderingContext2D} */ (whole.getContext("2d"));
  const { workspace, renderer } = panes[0];
  pen.fillStyle = workspace.look.white ? "white" : "black";
  pen.fillRect(0, 0, whole.width, whole.height);
  workspace.moving = false;
  panes.forEach((pane, index) => {
    const part = element("canvas");
    pane.paint(part, density);
    pen.drawImage(
      part,
      Math.round((boxes[index].left - left) * density),
      Math.round((boxes[index].top - top) * density),
    );
  });
  renderer.shrink();
  return new Promise((resolve, reject) => {
    whole.toBlob((blob) =>
      blob ? resolve(blob) : reject(new Error("The browser could not make the picture.")),
    );
  });
}

/**
 * @param {import("./workspace.js").Workspace} workspace
 * @param {Pane[]} panes The 3D view first.
 */
export function savePanel(workspace, panes) {
  const { formats, kind, name } = workspace.scene.about;
  let format = formats[0];
  let views = "space";
  let outcome = { text: "", failed: false };
  /** It is shown only for as long as it would give the fibres on the screen. */
  let copied = { command: "", request: "" };

  /**
   * A selection does not take the name of the file that it was made from.
   * @param {Bundle} bundle
   */
  const stemOf = ({ name, source, selects }) =>
    fileStem(source ? withoutExtension(name) : name) + (selects && name === source?.name ? "_selected" : "");
  /** @param {Bundle} bundle */
  const requestOf = (bundle) => JSON.stringify([bundle.id, bundle.recipe(), format, stemOf(bundle)]);

  /**
   * @param {string} label
   * @param {() => Promise<string>} work Returns what to tell the user.
   */
  const action = (label, work) =>
    button(label, async () => {
      outcome = { text: "Working…", failed: false };
      workspace.onChange("none");
      outcome = await work().then(
        (text) => ({ text, failed: false }),
        (error) => ({ text: messageOf(error), failed: true }),
      );
      workspace.onChange("none");
    });

  /**
   * @param {string} label
   * @param {(bundle: Bundle) => Promise<string>} work
   */
  const bundleAction = (label, work) =>
    live(
      action(label, async () => (workspace.active ? work(workspace.active) : "")),
      (made) => (made.disabled = workspace.active?.isAbsent ?? true),
    );

  /** @type {(content: Blob, file: string) => string} */
  const save = (content, file) => {
    download(content, file);
    return `Sent ${file} to the browser's downloads.`;
  };

  /** @param {Bundle} bundle */
  const saveFibres = async (bundle) => {
    const file = `${stemOf(bundle)}.${format}`;
    const response = await bundle.ask("save", { format });
    return save(await response.blob(), file);
  };

  /** @param {Bundle} bundle */
  const savePoints = async (bundle) =>
    save(await (await bundle.ask("seed-points", {})).blob(), `${fileStem(bundle.name)}_seeds.txt`);

  /** @param {Bundle} bundle */
  const copyCommand = async (bundle) => {
    const request = requestOf(bundle);
    const response = await bundle.ask("command", { format, stem: stemOf(bundle) });
    copied = { command: await response.text(), request };
    const told = await navigator.clipboard.writeText(copied.command).then(
      () => "Copied the command.",
      () => "The browser keeps the clipboard closed, so copy the command from the box.",
    );
    if (bundle.source?.isUpload) return `${told} Run it in the folder that holds ${bundle.source.name}.`;
    return kind === "field" && bundle.file === null ? `${told} ${await savePoints(bundle)}` : told;
  };

  const savePicture = async () =>
    save(await picture(views === "all" ? panes : [panes[0]]), `${fileStem(name.split(".")[0])}.png`);

  const formatMenu = menu(
    "Fibre format",
    formats.map((value) => [value, `.${value}`]),
    {
      get: () => format,
      set: (value) => {
        format = value;
        workspace.onChange("none");
      },
    },
  );
  const viewMenu = menu("Views in the picture", Object.entries({ space: "3D view", all: "All four views" }), {
    get: () => views,
    set: (value) => (views = value),
  });
  const commandBox = element("textarea", { readonly: "", rows: 5, "aria-label": "Command" });
  const message = withText(element("p", { id: "outcome", role: "status" }), () => outcome.text);
  return section(
    "Save",
    element(
      "div",
      { class: "buttons" },
      bundleAction("Save fibres", saveFibres),
      formatMenu,
      bundleAction("Copy command", copyCommand),
    ),
    element("div", { class: "buttons" }, action("Save picture", savePicture), viewMenu),
    live(message, () => (message.className = outcome.failed ? "error" : "note")),
    shownIf(
      () => workspace.active !== undefined && copied.request === requestOf(workspace.active),
      withText(commandBox, () => copied.command),
    ),
  );
}
