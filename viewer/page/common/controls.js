// Form controls, each bound to one value.
import { element, live } from "./dom.js";

/**
 * `set` is told whether the hand is still moving.
 * @template T
 * @typedef {{get: () => T, set: (value: T, moving: boolean) => void}} Binding
 */

/** @typedef {{min: number, max: number, step?: number, unit?: string}} Scale Logarithmic without `step`. */

/**
 * @param {string} text
 * @param {() => unknown} action
 * @param {Record<string, string>} attributes
 */
export function button(text, action, attributes = {}) {
  const made = element("button", { type: "button", ...attributes }, text);
  made.addEventListener("click", action);
  return made;
}

/**
 * @param {string} type
 * @param {string} label
 * @param {Binding<string>} binding
 */
export function textInput(type, label, binding) {
  const input = element("input", { type, "aria-label": label, spellcheck: "false" });
  let typing = false;
  input.addEventListener("input", () => (typing = true));
  input.addEventListener("blur", () => (typing = false));
  input.addEventListener("change", () => {
    typing = false;
    binding.set(input.value, false);
    input.value = binding.get();
  });
  return live(input, () => {
    if (!typing && input.value !== binding.get()) input.value = binding.get();
  });
}

/**
 * @param {string} label
 * @param {Binding<number>} binding
 */
export function numberInput(label, binding) {
  const input = textInput("number", label, {
    get: () => String(binding.get()),
    set: (text) => text !== "" && binding.set(Number(text), false),
  });
  input.step = "any";
  return input;
}

/**
 * @param {string} label
 * @param {Scale} scale
 * @param {Binding<number>} binding
 */
export function rangeInput(label, { min, max, step }, binding) {
  const toPlace = step ? Number : Math.log;
  const ends = { min: toPlace(min), max: toPlace(max), step: step ?? Math.log(max / min) / 100 };
  const input = element("input", { type: "range", "aria-label": `${label} slider`, ...ends });
  // The knob is left alone while it shows the value that it gave, or rounding would jog it.
  let shown = NaN;
  input.addEventListener("input", () => {
    binding.set(step ? input.valueAsNumber : Number(Math.exp(input.valueAsNumber).toPrecision(2)), true);
    shown = binding.get();
  });
  return live(input, () => {
    if (shown !== binding.get()) input.value = String(toPlace((shown = binding.get())));
  });
}

/**
 * A slider for the usual values, and a box in which to type any.
 * @param {string} label
 * @param {Scale} scale
 * @param {Binding<number>} binding
 */
export function slider(label, scale, binding) {
  const name = element("span", {}, label, element("small", {}, scale.unit ? ` ${scale.unit}` : ""));
  return element(
    "div",
    { class: "row" },
    name,
    rangeInput(label, scale, binding),
    numberInput(label, binding),
  );
}

/**
 * @template {string} T
 * @param {string} label
 * @param {[value: T, text: string][]} options
 * @param {Binding<T>} binding
 */
export function menu(label, options, binding) {
  const items = options.map(([value, text]) => element("option", { value }, text));
  const select = element("select", { "aria-label": label }, ...items);
  select.addEventListener("change", () => binding.set(options[select.selectedIndex][0], false));
  return live(select, () => {
    if (select.value !== binding.get()) select.value = binding.get();
  });
}

/**
 * @template {string} T
 * @param {string} label
 * @param {[value: T, text: string][]} options
 * @param {Binding<T>} binding
 */
export function choice(label, options, binding) {
  return element("div", { class: "row" }, element("span", {}, label), menu(label, options, binding));
}

/**
 * @param {string} label
 * @param {Binding<boolean>} binding
 */
export function checkbox(label, binding) {
  const input = element("input", { type: "checkbox", "aria-label": label, title: label });
  input.addEventListener("change", () => binding.set(input.checked, false));
  return live(input, () => (input.checked = binding.get()));
}

/**
 * @param {string} label
 * @param {Binding<boolean>} binding
 */
export function toggle(label, binding) {
  const input = checkbox(label, binding);
  input.removeAttribute("title");
  return element("label", {}, input, label);
}

/**
 * @param {string} title
 * @param {HTMLElement[]} children
 */
export function section(title, ...children) {
  return element("details", { open: "" }, element("summary", {}, title), ...children);
}
