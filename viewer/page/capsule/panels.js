// The controls beside and under the picture.
import { button, menu, numberInput, section } from "../common/controls.js";
import { download, element, live, liveList, shownIf, withText } from "../common/dom.js";
import { ask, messageOf } from "../common/server.js";
import { BARRIERS, ZONES } from "./exam.js";
import { MAX_PICTURE_RATE } from "./player.js";
import { clockText, timeText } from "./words.js";

/** @typedef {import("./exam.js").Exam} Exam */
/** @typedef {import("./exam.js").BarrierKey} BarrierKey */
/** @typedef {import("./player.js").Player} Player */

/** @type {[value: string, text: string][]} */
const SPEEDS = [2, 5, 10, 25, 50, 100, 250, 500].map((rate) => [
  String(rate),
  `${rate} frames a second${rate > MAX_PICTURE_RATE ? `, showing 1 in ${rate / MAX_PICTURE_RATE}` : ""}`,
]);

/**
 * @param {() => boolean} condition
 * @param {HTMLButtonElement} target
 */
function enabledIf(condition, target) {
  return live(target, () => (target.disabled = !condition()));
}

/** @param {Player} player */
export function transportControls(player) {
  const speed = menu("Speed", SPEEDS, {
    get: () => String(player.speed),
    set: (rate) => {
      player.speed = Number(rate);
      if (player.isPlaying) player.play();
    },
  });
  return [
    button("◀", () => player.stopAt(player.frame - 1), { "aria-label": "Previous frame" }),
    withText(button("", () => player.toggle(), { id: "play" }), () => (player.isPlaying ? "Pause" : "Play")),
    button("▶", () => player.stopAt(player.frame + 1), { "aria-label": "Next frame" }),
    speed,
    element("label", {}, "Frame", numberInput("Frame", { get: () => player.frame, set: (frame) => player.stopAt(frame) })),
  ];
}

/** @param {Exam} exam */
function progressPanel(exam) {
  const bar = live(element("progress", { "aria-label": "Segmenting" }), (shown) => {
    if (exam.state.shareDone > 0) shown.value = exam.state.shareDone;
  });
  const text = () => `${exam.state.stage}: ${Math.floor(100 * exam.state.shareDone)}%. You can play the video meanwhile.`;
  return section(
    "Segmenting",
    shownIf(() => !exam.state.failure, element("div", {}, bar, withText(element("p", { class: "note" }), text))),
    withText(element("p", { class: "error" }), () => exam.state.failure),
  );
}

/**
 * @param {Exam} exam
 * @param {BarrierKey} key
 */
function barrierNote(exam, key) {
  const automatic = exam.segments?.automatic_first_frame[key] ?? null;
  const [first, last] = exam.segments?.near_best_range[key] ?? [0, 0];
  const nearBest = first < last ? `; ${first} to ${last} fit nearly as well` : "";
  const moved = exam.segments?.first_frame[key] === automatic ? "" : "Moved by another correction. ";
  const origin = exam.segments?.corrected[key] ? "Corrected. " : moved;
  return `${origin}Automatic: ${automatic ?? "not in the exam"}${nearBest}.`;
}

/**
 * @param {Exam} exam
 * @param {Player} player
 * @param {BarrierKey} key
 */
function barrierRow(exam, player, key) {
  const { name, colour } = ZONES[BARRIERS.indexOf(key) + 1];
  const isThere = () => exam.firstFrame(key) !== null;
  const frame = numberInput(`${name} first frame`, {
    get: () => exam.firstFrame(key) ?? NaN,
    set: (typed) => exam.correct(key, typed),
  });
  const time = () => (isThere() ? timeText(exam, exam.firstFrame(key)) : "not in the exam");
  const row = element(
    "div",
    { class: "barrier", id: key, role: "group", "aria-label": name },
    element("div", {}, element("b", {}, name), withText(element("span"), time), shownIf(isThere, frame)),
    withText(element("p", { class: "note" }), () => barrierNote(exam, key)),
    element(
      "div",
      { class: "buttons" },
      enabledIf(isThere, button("Go to", () => player.stopAt(Number(exam.firstFrame(key))))),
      button("Begins here", () => exam.correct(key, player.shown?.frame ?? player.frame)),
      enabledIf(isThere, button("Absent", () => exam.correct(key, null))),
      enabledIf(() => Boolean(exam.segments?.corrected[key]), button("Reset", () => exam.correct(key, undefined))),
    ),
  );
  row.style.borderColor = colour;
  return row;
}

/** @param {Exam} exam */
function transitPanel(exam) {
  /** @type {(name: string, value: () => string) => HTMLElement} */
  const figure = (name, value) => element("p", { class: "figure" }, name, withText(element("b"), value));
  /** @param {keyof import("./exam.js").Transits} key */
  const transit = (key) => () => {
    const seconds = exam.segments?.transit_time_s[key] ?? null;
    const frames = exam.segments?.transit_frames[key] ?? null;
    if (frames === null) return "not measured";
    const bound = exam.segments?.transit_is_lower_bound[key] ? "at least " : "";
    return bound + (seconds === null ? `${frames} frames` : clockText(seconds));
  };
  return section(
    "Transit times",
    figure("Gastric", transit("gastric")),
    figure("Small bowel", transit("small_bowel")),
    figure("Total, to the colon", transit("total")),
    figure("Colon reached", () => (exam.segments?.colon_reached ? "yes" : "no")),
  );
}

/** @param {Exam} exam */
function savePanel(exam) {
  const fetchReport = () =>
    ask("report")
      .then(async (response) => download(await response.blob(), "report.html"))
      .catch((error) => {
        exam.error = messageOf(error);
        exam.onChange();
      });
  // A typed frame counts only once its box loses the focus. That waits for the click, since the panel may
  // then shift under the pointer, and so Save is never disabled.
  const save = element("button", { type: "button", id: "save" }, "Save");
  save.addEventListener("click", () => {
    save.focus();
    exam.save();
  });
  save.addEventListener("mousedown", (event) => event.preventDefault());
  return section(
    "Result",
    element(
      "div",
      { class: "buttons" },
      save,
      enabledIf(() => !exam.isUnsaved, button("Download the report", fetchReport)),
    ),
    withText(element("p", { id: "notice", class: "note", role: "status" }), () =>
      exam.isUnsaved ? "The corrections are not saved yet." : exam.notice,
    ),
    withText(element("p", { id: "error", class: "error", role: "alert" }), () => exam.error),
  );
}

/**
 * @param {Exam} exam
 * @param {Player} player
 */
export function sidePanels(exam, player) {
  const barriers = section("First frames", ...BARRIERS.map((key) => barrierRow(exam, player, key)));
  const warnings = liveList("warnings", () => exam.state.warnings, (text) => element("li", {}, text));
  return [
    shownIf(() => !exam.segments, progressPanel(exam)),
    shownIf(() => exam.segments !== null, element("div", {}, barriers, transitPanel(exam), savePanel(exam))),
    shownIf(() => exam.state.warnings.length > 0, section("Warnings", warnings)),
  ];
}
