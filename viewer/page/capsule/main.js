// Joins the exam, the player, the time bars and the panels.
import { byId, refresh, withText } from "../common/dom.js";
import { messageOf, showBanner, watchServer } from "../common/server.js";
import { BARRIERS, Exam, serverState, ZONES } from "./exam.js";
import { sidePanels, transportControls } from "./panels.js";
import { Player } from "./player.js";
import { TimeBar } from "./time_bar.js";
import { timeText } from "./words.js";

const NEARBY_FRAMES = { least: 20, opening: 200 };
const LONG_STEP = 50;

/** @param {string} id */
const canvasById = (id) => /** @type {HTMLCanvasElement} */ (byId(id));

/**
 * Of the picture on show, so that the two never disagree.
 * @param {Exam} exam
 * @param {number} frame
 */
function frameReadout(exam, frame) {
  const parts = [`Frame ${frame} of 0 to ${exam.frames - 1}`, timeText(exam, frame)];
  if (exam.table) {
    const own = ZONES[exam.table.zones[frame] - 1];
    parts.push(ZONES[exam.sectionOf(frame)].name, own ? `scored as ${own.name.toLowerCase()}` : "no scores");
  }
  return parts.filter(Boolean).join("      ");
}

/**
 * @param {Exam} exam
 * @param {number} frame
 */
function scoresReadout({ table }, frame) {
  const scores = [...(table?.scores.subarray(4 * frame, 4 * frame + 4) ?? [NaN])];
  return scores.some(Number.isNaN) ? "" : scores.map((score, zone) => `d${zone + 1} ${score.toPrecision(3)}`).join("   ");
}

/**
 * @param {Exam} exam
 * @param {Player} player
 */
function listenToKeys(exam, player) {
  addEventListener("keydown", (event) => {
    const { key, target } = event;
    if (target instanceof HTMLInputElement || event.ctrlKey || event.metaKey || event.altKey) return;
    const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
    const barrier = BARRIERS[["2", "3", "4"].indexOf(key)];
    if (step) player.stopAt(player.frame + step * (event.shiftKey ? LONG_STEP : 1));
    else if (barrier) player.stopAt(exam.firstFrame(barrier) ?? player.frame);
    else if (key === " ") player.toggle();
    // A menu would take any other letter as the start of a choice.
    else if (!(target instanceof HTMLSelectElement && key.length === 1)) return;
    // Or else Space would also press the button that was clicked last, which may move a barrier.
    event.preventDefault();
  });
}

async function start() {
  const exam = new Exam(await serverState());
  document.title = `${(byId("name").textContent = exam.state.name)} – Tracta`;
  const player = new Player(exam.frames);
  const whole = new TimeBar(canvasById("whole"), exam, player, exam.frames);
  const nearby = new TimeBar(canvasById("nearby"), exam, player, NEARBY_FRAMES.opening);
  byId("transport").append(...transportControls(player));
  byId("controls").append(...sidePanels(exam, player));
  withText(byId("readout"), () => frameReadout(exam, player.shown?.frame ?? 0));
  withText(byId("scores"), () => scoresReadout(exam, player.shown?.frame ?? 0));

  let request = 0;
  const draw = () => {
    request = 0;
    if (!nearby.isHeld) nearby.centreOn(player.frame);
    player.paint(canvasById("picture"));
    nearby.paint();
    whole.paint(nearby);
    refresh(document.body);
    const isLoading = !exam.segments && !exam.state.failure;
    document.body.ariaBusy = String(isLoading || exam.pending > 0 || player.isWaiting);
  };
  exam.onChange = player.onChange = () => {
    document.body.ariaBusy = "true";
    if (request === 0) request = requestAnimationFrame(draw);
  };

  nearby.canvas.addEventListener("wheel", (event) => {
    event.preventDefault();
    const count = Math.round(nearby.count * 1.25 ** Math.sign(event.deltaY));
    if (!nearby.isHeld) nearby.count = Math.min(Math.max(count, NEARBY_FRAMES.least), exam.frames);
    exam.onChange();
  });
  listenToKeys(exam, player);
  addEventListener("resize", exam.onChange);
  addEventListener("beforeunload", (event) => exam.isUnsaved && event.preventDefault());
  watchServer(() => player.update());
  player.update();
  await exam.load();
}

start().catch((error) => showBanner(messageOf(error)));
