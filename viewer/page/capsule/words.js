/**
 * Such as 3:07:15.
 * @param {number} seconds
 */
export function clockText(seconds) {
  const whole = Math.floor(Math.abs(seconds));
  const parts = [Math.floor(whole / 60) % 60, whole % 60].map((part) => String(part).padStart(2, "0"));
  return `${seconds < 0 ? "-" : ""}${Math.floor(whole / 3600)}:${parts.join(":")}`;
}

/**
 * Empty where the time is unknown.
 * @param {import("./exam.js").Exam} exam
 * @param {number | null} frame
 */
export function timeText({ table }, frame) {
  const time = frame === null ? NaN : (table?.times[frame] ?? NaN);
  return Number.isNaN(time) ? "" : clockText(time);
}
