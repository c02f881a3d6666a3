/** @param {number} count */
export const formatCount = (count) => count.toLocaleString("en-US");

/** @param {number} value To three figures. */
export function formatValue(value) {
  const size = Math.abs(value);
  if (size !== 0 && (size < 0.01 || size >= 1e5)) return value.toExponential(2);
  return size >= 100 ? value.toFixed(0) : value.toPrecision(3);
}

/**
 * A bundle's name as the stem of a file name that no shell, system or option parser would mind.
 * @param {string} name
 */
export function fileStem(name) {
  const words = name.match(/[\p{L}\p{M}\p{N}]+/gu) ?? ["bundle"];
  return [...words.join("_")].slice(0, 50).join("");
}

/** @type {(name: string) => string} Of a fibre file. */
export const withoutExtension = (name) => name.replace(/\.\w{3}(\.gz)?$/i, "");
