// Undo and redo. A step is whatever has changed by the time that the hand lets go.
import { restore, snapshotOf } from "./snapshot.js";

const MOST_STEPS = 500;

export class History {
  /** @type {string[]} */
  #past = [];
  /** @type {string[]} */
  #future = [];
  #present;
  #pointerIsDown = false;
  #keyIsDown = false;
  /** Whether a box holds text that is not entered yet, which the browser's own undo serves. */
  #isTyping = false;

  /** @param {import("./workspace.js").Workspace} workspace */
  constructor(workspace) {
    this.workspace = workspace;
    this.#present = snapshotOf(workspace);
    this.#followPointer();
    this.#followKeys();
  }

  get canUndo() {
    return this.#past.length > 0;
  }

  get canRedo() {
    return this.#future.length > 0;
  }

  /** Call it after changes. It waits for the end of a drag, and for a held key. */
  note() {
    if (!this.#pointerIsDown && !this.#keyIsDown) this.#endStep();
  }

  undo() {
    this.#move(this.#past, this.#future);
  }

  redo() {
    this.#move(this.#future, this.#past);
  }

  #endStep() {
    const now = snapshotOf(this.workspace);
    if (now === this.#present) return;
    if (this.#past.push(this.#present) > MOST_STEPS) this.#past.shift();
    this.#present = now;
    this.#future.length = 0;
    this.workspace.onChange("none");
  }

  /**
   * @param {string[]} from
   * @param {string[]} to
   */
  #move(from, to) {
    this.#endStep();
    const state = from.pop();
    if (state === undefined) return;
    to.push(this.#present);
    restore(this.workspace, state);
    this.#present = snapshotOf(this.workspace);
  }

  #followPointer() {
    /** @param {boolean} isDown */
    const setPointer = (isDown) => {
      if (isDown !== this.#pointerIsDown) this.#endStep();
      this.#pointerIsDown = isDown;
    };
    addEventListener("pointerdown", () => setPointer(true), { capture: true });
    addEventListener("pointerup", () => setPointer(false));
    addEventListener("pointercancel", () => setPointer(false));
    // An open menu keeps the release to itself.
    addEventListener("pointermove", ({ buttons }) => buttons === 0 && setPointer(false));
    addEventListener("change", ({ target }) => {
      this.#isTyping = false;
      // A slider tells of a change at each repeat of a key.
      if (!(target instanceof HTMLInputElement && target.type === "range")) this.#endStep();
    });
  }

  #followKeys() {
    addEventListener("input", ({ target }) => {
      this.#isTyping = target instanceof HTMLInputElement && ["text", "number"].includes(target.type);
    });
    addEventListener("focusout", () => (this.#isTyping = false));
    const release = () => {
      this.#keyIsDown = false;
      this.note();
    };
    addEventListener("keyup", release);
    addEventListener("blur", release);
    /** @param {KeyboardEvent} event */
    const onKey = (event) => {
      if (!event.repeat) release();
      // Under the Command key, macOS tells of no key's release.
      this.#keyIsDown = !event.metaKey;
      const key = (event.ctrlKey || event.metaKey) && !event.altKey ? event.key.toLowerCase() : "";
      if ((key !== "z" && key !== "y") || this.#isTyping) return;
      event.preventDefault();
      if (this.#pointerIsDown) return;
      if (key === "z" && !event.shiftKey) this.undo();
      else this.redo();
    };
    addEventListener("keydown", onKey, { capture: true });
  }
}
