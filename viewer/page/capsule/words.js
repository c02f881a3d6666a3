/**
 * Such as 3:07:15.
 * @param {number} seconds
 */
export function clockText(seconds) {
  // A difference of times in microseconds may fall just short of its second.
  const whole = Math.floor(seconds + 5e-7);
  const parts = [Math.floor(whole / 60) % 60, whole % 60].map((part) => String(part).padStart(2, "0"));
  return `${Math.floor(whole / 3600)}:${parts.join(":")}`;
}

/**
 * Since the exam's first frame. Empty where the time is unknown.
 * @param {import("./exam.js").Exam} exam
 * @param {number | null} frame
 */
export function timeText({ table }, frame) {
  if (frame === null || !table) return "";
  const time = table.times[frame] - table.startTime;
  return Number.isNaN(time) ? "" : clockText(time);
}
