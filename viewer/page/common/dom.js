// Elements are built from nodes and never from markup, so whatever a user named stays text.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | number>} attributes
 * @param {(Node | string)[]} children
 */
export function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, String(value));
  made.append(...children);
  return made;
}

/** @param {string} id */
export function byId(id) {
  const found = document.getElementById(id);
  if (!found) throw new Error(`The page has no #${id}.`);
  return found;
}

/** @type {WeakMap<Element, (() => void)[]>} */
const updates = new WeakMap();

/**
 * Has `refresh` run `update`, which makes the element show the present state.
 * @template {HTMLElement} T
 * @param {T} target
 * @param {(target: T) => void} update
 */
export function live(target, update) {
  updates.set(target, [...(updates.get(target) ?? []), () => update(target)]);
  return target;
}

/** @param {Element} root */
export function refresh(root) {
  for (const update of updates.get(root) ?? []) update();
  for (const child of root.children) refresh(child);
}

/**
 * @template {HTMLElement} T
 * @param {T} target
 * @param {() => string} text
 */
export function withText(target, text) {
  return live(target, () => {
    const now = text();
    if (target.textContent !== now) target.textContent = now;
  });
}

/**
 * @template {HTMLElement} T
 * @param {() => boolean} condition
 * @param {T} target
 */
export function shownIf(condition, target) {
  return live(target, () => target.toggleAttribute("hidden", !condition()));
}

/**
 * A row an item. Rows are made anew only when the items change, so typing in one is not disturbed.
 * @template Item
 * @param {string} id
 * @param {() => Item[]} items
 * @param {(item: Item) => HTMLElement} makeRow
 */
export function liveList(id, items, makeRow) {
  /** @type {Item[]} */
  let listed = [];
  return live(element("ul", { id }), (list) => {
    const now = items();
    if (now.length === listed.length && now.every((item, index) => item === listed[index])) return;
    listed = [...now];
    list.replaceChildren(...now.map(makeRow));
  });
}

/**
 * @param {Blob} content
 * @param {string} name
 */
export function download(content, name) {
  const href = URL.createObjectURL(content);
  element("a", { href, download: name }).click();
  // The browser may still be asking where to put the file.
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
