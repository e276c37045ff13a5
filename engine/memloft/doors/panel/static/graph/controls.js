/** Mouse, touch and keyboard on the canvas. */

const RADIANS_A_PIXEL = 0.006;
const CLICK_SLACK_PIXELS = 5;
const KEY_PIXELS = 40;
/** @type {Record<string, [number, number]>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/**
 * @param {HTMLCanvasElement} canvas
 * @param {import('./camera.js').Camera} camera
 * @param {object} owner
 * @param {() => void} owner.onMove
 * @param {(left: number, top: number) => void} owner.onHover
 * @param {(left: number, top: number) => void} owner.onClick
 * @param {() => void} owner.onReset
 * @returns {() => boolean} whether a pointer is holding the sky
 */
export function attachControls(canvas, camera, { onMove, onHover, onClick, onReset }) {
  /** @type {Map<number, PointerEvent>} */
  const held = new Map();
  let travelled = 0;

  /** @param {number} right @param {number} down @param {boolean} isPan */
  function drag(right, down, isPan) {
    if (isPan) camera.pan(right, down);
    else camera.turn(right * RADIANS_A_PIXEL, down * RADIANS_A_PIXEL);
    onMove();
  }

  canvas.addEventListener('pointerdown', (event) => {
    canvas.setPointerCapture(event.pointerId);
    held.set(event.pointerId, event);
    travelled = held.size > 1 ? Infinity : 0;
  });
  canvas.addEventListener('pointermove', (event) => {
    const before = held.get(event.pointerId);
    if (!before) return onHover(event.offsetX, event.offsetY);
    const other = [...held.values()].find((pointer) => pointer !== before);
    const [right, down] = [event.x - before.x, event.y - before.y];
    held.set(event.pointerId, event);
    travelled += Math.hypot(right, down);
    if (!other) return drag(right, down, event.buttons > 1 || event.shiftKey);
    camera.zoom(
      Math.hypot(event.x - other.x, event.y - other.y) /
        (Math.hypot(before.x - other.x, before.y - other.y) || 1),
    );
    drag(right / 2, down / 2, true);
  });
  canvas.addEventListener('lostpointercapture', (event) => {
    held.delete(event.pointerId);
    onMove();
  });
  canvas.addEventListener('click', (event) => {
    if (travelled < CLICK_SLACK_PIXELS) onClick(event.offsetX, event.offsetY);
  });
  canvas.addEventListener('pointerleave', () => onHover(-Infinity, -Infinity));
  canvas.addEventListener('dblclick', onReset);
  canvas.addEventListener('contextmenu', (event) => event.preventDefault());
  canvas.addEventListener(
    'wheel',
    (event) => {
      event.preventDefault();
      // A pinch on a touchpad comes as a small wheel movement with Ctrl.
      const pixels = event.deltaY * (event.deltaMode ? 30 : 1) * (event.ctrlKey ? 5 : 1);
      camera.zoom(Math.exp(-pixels / 600));
      onMove();
    },
    { passive: false },
  );
  canvas.addEventListener('keydown', (event) => {
    const arrow = ARROWS[event.key];
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (arrow) drag(arrow[0] * KEY_PIXELS, arrow[1] * KEY_PIXELS, event.shiftKey);
    else if (['+', '=', '-'].includes(event.key)) camera.zoom(event.key === '-' ? 0.8 : 1.25);
    else if (event.key === '0') onReset();
    else return;
    event.preventDefault();
    onMove();
  });
  return () => held.size > 0;
}
