/** The theme's colours, and the small pictures from which the sky is painted. */

import { isDark } from '../surroundings.js';
import { CATEGORIES } from '../words.js';

/** @typedef {{colour: string, star: HTMLCanvasElement, mist: HTMLCanvasElement}} Paint */

/** @param {number} size @param {[offset: number, colour: string][]} stops */
function disc(size, stops) {
  const canvas = Object.assign(document.createElement('canvas'), { width: size, height: size });
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
  const gradient = pen.createRadialGradient(size / 2, size / 2, 0, size / 2, size / 2, size / 2);
  for (const [offset, colour] of stops) gradient.addColorStop(offset, colour);
  pen.fillStyle = gradient;
  pen.fillRect(0, 0, size, size);
  return canvas;
}

/** A star's picture is this many times as wide as its solid core. */
export const GLOW = 3;

export class Palette {
  isDark = isDark();
  #style = getComputedStyle(document.documentElement);
  sky = this.#read('sky');
  text = this.#read('text');
  faint = this.#read('text-2');
  font = getComputedStyle(document.body).fontFamily;
  #paints = new Map(Object.keys(CATEGORIES).map((category) => [category, this.#mix(this.#read(category))]));

  /** @param {string} category */
  of(category) {
    return /** @type {Paint} */ (this.#paints.get(category) ?? this.#paints.get('uncategorized'));
  }

  /** @param {string} name */
  #read(name) {
    return this.#style.getPropertyValue(`--${name}`).trim();
  }

  /** @param {string} colour six hex digits, to which an opacity can be added @returns {Paint} */
  #mix(colour) {
    const edge = 1 / GLOW;
    const star = this.isDark
      ? disc(64, [
          [0, '#ffffff'],
          [edge * 0.35, '#ffffff'],
          [edge * 0.85, colour],
          [edge * 1.2, `${colour}58`],
          [0.62, `${colour}1a`],
          [1, `${colour}00`],
        ])
      : disc(64, [
          [0, colour],
          [edge * 0.92, colour],
          [edge * 1.08, `${colour}38`],
          [0.62, `${colour}14`],
          [1, `${colour}00`],
        ]);
    const mist = disc(128, [
      [0, colour],
      [0.25, `${colour}a8`],
      [0.5, `${colour}48`],
      [0.75, `${colour}12`],
      [1, `${colour}00`],
    ]);
    return { colour, star, mist };
  }
}
