/** Which labels fit on the screen. */

/** @typedef {{left: number, top: number, width: number, height: number}} Box */

/** @param {Box} a @param {Box} b */
const overlap = (a, b) =>
  a.left < b.left + b.width &&
  b.left < a.left + a.width &&
  a.top < b.top + b.height &&
  b.top < a.top + a.height;

/**
 * Each label gets its place unless it would leave the screen, or touch an earlier one or something taken.
 * @template {Box} Label
 * @param {Iterable<Label>} labels the most important first
 * @param {{width: number, height: number}} screen
 * @param {Box[]} taken
 * @param {number} most
 */
export function fitLabels(labels, screen, taken, most) {
  /** @type {Label[]} */
  const fitted = [];
  for (const label of labels) {
    if (fitted.length >= most) break;
    const { left, top, width, height } = label;
    if (left < 0 || top < 0 || left + width > screen.width || top + height > screen.height) continue;
    const touches = (/** @type {Box} */ other) => overlap(label, other);
    if (!fitted.some(touches) && !taken.some(touches)) fitted.push(label);
  }
  return fitted;
}
