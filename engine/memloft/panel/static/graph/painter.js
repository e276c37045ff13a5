/** Paints the sky on a 2D canvas, quickly enough for a machine without a graphics card. */

import { categoryName } from '../words.js';
import { clamp } from './camera.js';
import { fitLabels } from './labels.js';
import { randomFrom } from './layout.js';
import { GLOW, Palette } from './palette.js';

/** @import {Box} from './labels.js' */
/** @import {Cluster, Link, Sky, Star} from './layout.js' */

/**
 * @typedef {object} Scene
 * @property {Sky} sky only what the legend lets through
 * @property {Set<Star> | null} lit the stars that stand out, while the rest fade
 * @property {Star | null} focus
 * @property {boolean} hasLabels
 * @property {Box[]} covered by controls, so that no label goes there
 */

const MIST_COARSENESS = 8;
const LABEL_WIDTH = 168;
const LABEL_HEIGHT = 24;
const LABEL_CANDIDATES = 400;
const LABEL_FADE_MS = 180;
// Lines wider than a pixel are slow to paint, so only the strongest links get them.
const WIDE_LINKS = 220;

const random = randomFrom('dust');
const DUST = Array.from({ length: 260 }, () => {
  const [x, y, z] = [5 * random() - 2.5, 4 * random() - 2, 5 * random() - 2.5];
  return { x, y, z, left: 0, top: 0, scale: 0, shine: 0.1 + 0.4 * random() ** 2 };
});

export class Painter {
  palette = new Palette();
  #pen;
  #camera;
  #mist = document.createElement('canvas');
  #starSize = 1;
  /** @type {WeakMap<Star, {text: string, width: number}>} */
  #captions = new WeakMap();
  /** @type {Map<Star, number>} The opacity of each label on the screen. */
  #labelled = new Map();

  /** @param {HTMLCanvasElement} canvas @param {import('./camera.js').Camera} camera */
  constructor(canvas, camera) {
    this.#pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d', { alpha: false }));
    this.#camera = camera;
  }

  /** In pixels. @param {Star} star */
  radiusOf(star) {
    return this.#starSize * star.weight ** 0.85 * star.scale;
  }

  /** @param {Scene} scene @param {number} elapsedMs @returns {boolean} whether a label is still fading in */
  paint(scene, elapsedMs) {
    const [pen, camera, { stars, clusters }] = [this.#pen, this.#camera, scene.sky];
    for (const points of [stars, clusters, DUST]) camera.project(points);
    this.#starSize = clamp(0.42 * Math.sqrt(camera.unit) * (stars.length + 20) ** -0.26, 0.7, 4.5);
    const ratio = pen.canvas.width / camera.width;
    pen.setTransform(ratio, 0, 0, ratio, 0, 0);
    this.#paintMist(scene);
    this.#paintLinks(scene);
    this.#paintStars(scene);
    return this.#paintLabels(scene, elapsedMs);
  }

  /** It has no detail, so it is painted small and stretched. @param {Scene} scene */
  #paintMist({ sky, lit }) {
    const [pen, { width, height, unit }, palette] = [this.#pen, this.#camera, this.palette];
    this.#mist.width = Math.ceil(width / MIST_COARSENESS);
    this.#mist.height = Math.ceil(height / MIST_COARSENESS);
    const small = /** @type {CanvasRenderingContext2D} */ (this.#mist.getContext('2d', { alpha: false }));
    small.scale(1 / MIST_COARSENESS, 1 / MIST_COARSENESS);
    small.fillStyle = palette.sky;
    small.fillRect(0, 0, width + MIST_COARSENESS, height + MIST_COARSENESS);
    small.globalAlpha = (palette.isDark ? 0.27 : 0.19) * (lit ? 0.55 : 1);
    for (const { category, left, top, scale, radius } of sky.clusters) {
      const reach = 2.1 * radius * unit * scale;
      small.drawImage(palette.of(category).mist, left - reach, top - reach, 2 * reach, 2 * reach);
    }
    pen.globalAlpha = 1;
    pen.drawImage(this.#mist, 0, 0, this.#mist.width * MIST_COARSENESS, this.#mist.height * MIST_COARSENESS);
    pen.fillStyle = palette.faint;
    for (const { left, top, scale, shine } of DUST) {
      pen.globalAlpha = shine;
      pen.fillRect(left, top, Math.min(1.8, 1.2 * scale), Math.min(1.8, 1.2 * scale));
    }
  }

  /** @param {Scene} scene its links come strongest first */
  #paintLinks({ sky, lit, focus }) {
    const pen = this.#pen;
    const presence =
      clamp(16 / Math.sqrt(sky.links.length), 0.2, 1) * Math.min(1.8, this.#camera.now.zoom ** 0.4);
    const hair = this.#camera.width / pen.canvas.width;
    sky.links.forEach((link, rank) => {
      const { from, to, strength } = link;
      const isBridge = from.category !== to.category;
      const fade = !lit || (lit.has(from) && lit.has(to)) ? 1 : 0.25;
      const opacity = presence * fade * (0.12 + strength) * (isBridge ? 0.3 : 0.95);
      const isWide = rank < WIDE_LINKS && fade === 1 && (!isBridge || sky.links.length < 2 * WIDE_LINKS);
      if (opacity > 0.03)
        this.#stroke(link, opacity, isWide ? 0.6 + 1.8 * strength : hair * (0.6 + 0.4 * strength));
    });
    for (const link of focus?.links ?? []) {
      if (lit?.has(link.from) && lit.has(link.to))
        this.#stroke(link, 0.5 + link.strength / 2, 0.8 + 2.4 * link.strength);
    }
  }

  /** @param {Link} link @param {number} opacity @param {number} width */
  #stroke({ from, to }, opacity, width) {
    if (!from.scale || !to.scale) return;
    const pen = this.#pen;
    pen.globalAlpha = Math.min(1, opacity);
    pen.strokeStyle = this.palette.of(from.category).colour;
    pen.lineWidth = width;
    pen.beginPath();
    pen.moveTo(from.left, from.top);
    pen.lineTo(to.left, to.top);
    pen.stroke();
  }

  /** @param {Scene} scene */
  #paintStars({ sky, lit, focus }) {
    const [pen, { width, height }] = [this.#pen, this.#camera];
    for (const star of sky.stars.toSorted((a, b) => a.scale - b.scale)) {
      const { left, top, scale } = star;
      const isLit = lit?.has(star);
      const radius = Math.max(this.radiusOf(star), isLit ? 3 : 0);
      const reach = radius * GLOW;
      if (!scale || left < -reach || top < -reach || left > width + reach || top > height + reach) continue;
      const paint = this.palette.of(star.category);
      pen.globalAlpha = isLit ? 1 : clamp(1.5 * scale - 0.7, 0.3, 1) * (lit ? 0.22 : 1);
      pen.drawImage(paint.star, left - reach, top - reach, 2 * reach, 2 * reach);
      if (!star.pinned && star !== focus) continue;
      pen.strokeStyle = star === focus ? this.palette.text : paint.colour;
      pen.lineWidth = star === focus ? 1.5 : 1;
      pen.beginPath();
      pen.arc(left, top, radius * 1.25 + 3, 0, 2 * Math.PI);
      pen.stroke();
    }
  }

  /** @param {Scene} scene @param {number} elapsedMs */
  #paintLabels(scene, elapsedMs) {
    const [pen, camera, palette] = [this.#pen, this.#camera, this.palette];
    Object.assign(pen, {
      textBaseline: 'middle',
      lineJoin: 'round',
      lineWidth: 3.5,
      strokeStyle: `${palette.sky}c0`,
    });
    pen.font = `600 14px ${palette.font}`;
    const named = scene.hasLabels && !scene.lit ? scene.sky.clusters.filter((cluster) => cluster.scale) : [];
    const titles = fitLabels(
      named.map((cluster) => this.#title(cluster)),
      camera,
      scene.covered,
      Infinity,
    );
    for (const title of titles) this.#write(title, title.colour, 1);

    pen.font = `12px ${palette.font}`;
    const room = (camera.width * camera.height) / 60_000;
    const most = room * (scene.lit ? 2 : Math.min(3, Math.max(1, camera.now.zoom)));
    const labels = fitLabels(this.#candidates(scene), camera, [...scene.covered, ...titles], most);
    const step = elapsedMs / LABEL_FADE_MS;
    const before = this.#labelled;
    this.#labelled = new Map(labels.map(({ star }) => [star, Math.min(1, (before.get(star) ?? 0) + step)]));
    for (const label of labels) {
      const opacity =
        (this.#labelled.get(label.star) ?? 1) *
        (scene.lit ? 1 : clamp(1.6 * label.star.scale - 0.8, 0.55, 0.92));
      this.#write(label, palette.text, opacity);
    }
    return [...this.#labelled.values()].some((opacity) => opacity < 1);
  }

  /** @param {Cluster} cluster */
  #title({ category, left, top, radius, scale }) {
    const text = categoryName(category);
    const width = this.#pen.measureText(text).width + 12;
    const above = top - radius * scale * this.#camera.unit * 0.9 - LABEL_HEIGHT;
    return {
      text,
      colour: this.palette.of(category).colour,
      left: left - width / 2,
      top: above,
      width,
      height: LABEL_HEIGHT,
    };
  }

  /** @param {Scene} scene */
  *#candidates({ sky, lit, focus, hasLabels }) {
    const { width, height } = this.#camera;
    const inSight = (hasLabels ? sky.stars : [])
      .filter((star) => star !== focus && (!lit || lit.has(star)))
      .filter(({ left, top, scale }) => scale && left > 0 && top > 0 && left < width && top < height)
      .slice(0, LABEL_CANDIDATES);
    for (const star of focus?.scale ? [focus, ...inSight] : inSight) {
      const { text, width: textWidth } = this.#caption(star);
      const gap = this.radiusOf(star) * 1.25 + 2;
      // A new label needs more room than one that is showing, so that none flickers at the limit.
      const margin = this.#labelled.has(star) ? 0 : 5;
      const [boxWidth, boxHeight] = [textWidth + 12 + margin, LABEL_HEIGHT + 2 * margin];
      const left = star.left + gap + boxWidth < width ? star.left + gap : star.left - gap - textWidth - 12;
      yield { star, text, left, top: star.top - boxHeight / 2, width: boxWidth, height: boxHeight };
    }
  }

  /** @param {Star} star */
  #caption(star) {
    let caption = this.#captions.get(star);
    if (!caption) {
      const points = [...star.label];
      const full = this.#pen.measureText(star.label).width;
      const kept = points.slice(0, Math.floor((points.length * LABEL_WIDTH) / full)).join('');
      const text = full <= LABEL_WIDTH ? star.label : `${kept.replace(/ [!-~]{0,8}$|[\s,，。、；]+$/, '')}…`;
      caption = { text, width: this.#pen.measureText(text).width };
      this.#captions.set(star, caption);
    }
    return caption;
  }

  /** @param {Box & {text: string}} label @param {string} colour @param {number} opacity */
  #write({ text, left, top, height }, colour, opacity) {
    const pen = this.#pen;
    pen.globalAlpha = opacity;
    pen.fillStyle = colour;
    pen.strokeText(text, left + 6, top + height / 2);
    pen.fillText(text, left + 6, top + height / 2);
  }
}
