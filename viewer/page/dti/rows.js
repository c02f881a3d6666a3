// What the lists of bundles and of regions share.
import { button } from "../common/controls.js";
import { element, live } from "../common/dom.js";

/**
 * A row of a list, which a click or the keyboard makes the current one.
 * @param {() => boolean} isCurrent
 * @param {() => void} makeCurrent
 * @param {HTMLElement[]} children
 */
export function row(isCurrent, makeCurrent, ...children) {
  const item = element("li", {}, ...children);
  for (const type of ["click", "keyup"]) {
    item.addEventListener(type, (event) => {
      const { target } = event;
      const isAside = target instanceof Element && target.matches(".remove, .by-direction, [type=checkbox]");
      // Undo chooses its own row, wherever the keyboard is.
      const isOfRow = !(event instanceof KeyboardEvent) || event.key === "Tab";
      if (!isAside && isOfRow && !isCurrent()) makeCurrent();
    });
  }
  return live(item, () => item.setAttribute("aria-current", String(isCurrent())));
}

/** @type {(label: string, action: () => void) => HTMLElement} */
export const removeButton = (label, action) =>
  button("×", action, { class: "remove", "aria-label": label, title: label });
