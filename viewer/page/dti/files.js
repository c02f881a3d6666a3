// Fibre files, which the server knows by number. One that is opened in the browser is sent to it once.
import { ask } from "../common/server.js";

/**
 * @typedef {object} FibreFile
 * @property {string} name
 * @property {number | null} number Null for a named bundle without a file, and until an upload has ended.
 * @property {boolean} [is_shown] At the start.
 * @property {boolean} [is_named] Whether it is one of the bundles of a folder of results.
 * @property {string} [status] As bundles.csv has it.
 * @property {Record<string, number | undefined>} [figures] The same, by the letters of its columns' names.
 * @property {boolean} [isUpload] Whether it was opened in the browser.
 * @property {File} [content] Of such a file, until the page is reloaded.
 * @property {Promise<number>} [upload]
 */

/** @type {(file: FibreFile) => boolean} */
export const hasFibres = ({ number, content }) => number !== null || content !== undefined;

/** @param {FibreFile} file */
export async function numberOf(file) {
  if (file.number !== null) return file.number;
  file.upload ??= ask(`upload?${new URLSearchParams({ name: file.name })}`, file.content)
    .then((response) => response.json())
    .finally(() => (file.upload = undefined));
  return (file.number = await file.upload);
}

/**
 * Hues lie a golden angle apart. The two sides of a bundle share one, and the right is paler.
 * @param {string[]} names
 */
export function coloursOfNamed(names) {
  /** @type {(name: string) => string} */
  const sideless = (name) => name.replace(/[LR](?=$|_)/, "");
  const kinds = [...new Set(names.map(sideless))];
  return names.map((name) => {
    const hue = (0.1 + 0.381966 * kinds.indexOf(sideless(name))) % 1;
    const isSecond = names.find((other) => sideless(other) === sideless(name)) !== name;
    const [least, most] = isSecond ? [150, 255] : [50, 235];
    const bytes = [0, 2, 1].map((third) => {
      const share = Math.min(Math.max(Math.abs(((hue + third / 3) % 1) * 6 - 3) - 1, 0), 1);
      return Math.round(least + share * (most - least));
    });
    return `#${bytes.map((byte) => byte.toString(16)).join("")}`;
  });
}
