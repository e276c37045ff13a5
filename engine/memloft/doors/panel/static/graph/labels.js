/** Which labels fit on the screen. */

/** @typedef {{left: number, top: number, width: number, height: number, margin?: number}} Box */

/** @param {Box} a whose margin counts @param {Box} b */
function touch(a, b) {
  const across = Math.max(a.left - b.left - b.width, b.left - a.left - a.width);
  const down = Math.max(a.top - b.top - b.height, b.top - a.top - a.height);
  return Math.max(across, down) < (a.margin ?? 0);
}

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
    const touches = (/** @type {Box} */ other) => touch(label, other);
    if (!fitted.some(touches) && !taken.some(touches)) fitted.push(label);
  }
  return fitted;
}
