/** Paints the sky on a 2D canvas, quickly enough for a machine without a graphics card. */

import { clamp } from './camera.js';
import { randomFrom } from './layout.js';
import { Lettering } from './lettering.js';
import { GLOW, Palette } from './palette.js';

/** @import {Link, Sky, Star} from './layout.js' */

/**
 * @typedef {object} Scene
 * @property {Sky} sky only what the legend lets through, heaviest stars and strongest links first
 * @property {Set<Star> | null} lit the stars that stand out, while the rest fade
 * @property {Star | null} focus
 * @property {boolean} hasLabels
 * @property {import('./labels.js').Box[]} covered by controls, so that no label goes there
 */

const MIST_COARSENESS = 4;
// Long lines are slow to paint, and thousands of them are only haze. So of the links between clusters
// only the strongest are painted, and the rest when their star is pointed at.
const BRIDGES = 500;
// Lines wider than a pixel are slow too.
const WIDE_LINKS = 160;
const STRENGTHS = 5;
// Below this radius a star's glow can hardly be seen, and a plain dot is several times quicker.
const SMALLEST_GLOWING = 1.9;
const MOST_GLOWING = 400;
const USUAL_WEIGHT = 1.6;

const random = randomFrom('dust');
const DUST = Array.from({ length: 420 }, () => {
  const [x, y, z] = [5 * random() - 2.5, 4 * random() - 2, 5 * random() - 2.5];
  return { x, y, z, left: 0, top: 0, scale: 0, shine: 0.15 + 0.55 * random() ** 2 };
});

export class Painter {
  palette = new Palette();
  /** @type {Lettering} */
  lettering = new Lettering(this);
  #mist = document.createElement('canvas');
  #starSize = 1;
  /** @type {ReturnType<typeof bundle> & {sky: Sky} | undefined} */
  #bundled;

  /** @param {HTMLCanvasElement} canvas @param {import('./camera.js').Camera} camera */
  constructor(canvas, camera) {
    this.pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d', { alpha: false }));
    this.camera = camera;
  }

  /** In pixels. @param {Star} star */
  radiusOf(star) {
    return this.#starSize * star.weight ** 0.85 * star.scale;
  }

  /** @param {Scene} scene @param {number} elapsedMs @returns {boolean} whether a label is still fading in */
  paint(scene, elapsedMs) {
    const { pen, camera } = this;
    const { stars, clusters } = scene.sky;
    for (const points of [stars, clusters, DUST]) camera.project(points);
    // Where every star is heavy, only the heavier ones are large.
    const usual = Math.min(1, USUAL_WEIGHT / (stars[stars.length >> 1]?.weight ?? 1)) ** 0.85;
    this.#starSize = usual * clamp(0.42 * Math.sqrt(camera.unit) * (stars.length + 20) ** -0.27, 0.7, 4.5);
    const ratio = pen.canvas.width / camera.width;
    pen.setTransform(ratio, 0, 0, ratio, 0, 0);
    this.#paintMist(scene);
    this.#paintLinks(scene);
    this.#paintStars(scene);
    return this.lettering.paint(scene, elapsedMs);
  }

  /** It has no detail, so it is painted small and stretched. @param {Scene} scene */
  #paintMist({ sky, lit }) {
    const { pen, camera, palette } = this;
    const width = (this.#mist.width = Math.ceil(camera.width / MIST_COARSENESS));
    const height = (this.#mist.height = Math.ceil(camera.height / MIST_COARSENESS));
    const small = /** @type {CanvasRenderingContext2D} */ (this.#mist.getContext('2d', { alpha: false }));
    small.fillStyle = palette.sky;
    small.fillRect(0, 0, width, height);
    small.scale(1 / MIST_COARSENESS, 1 / MIST_COARSENESS);
    small.globalAlpha = (palette.isDark ? 0.3 : 0.19) * (lit ? 0.55 : 1);
    for (const { category, left, top, scale, radius } of sky.clusters) {
      const reach = 2.1 * radius * camera.unit * scale;
      small.drawImage(palette.of(category).mist, left - reach, top - reach, 2 * reach, 2 * reach);
    }
    Object.assign(pen, { globalAlpha: 1, imageSmoothingEnabled: false });
    pen.drawImage(this.#mist, 0, 0, width * MIST_COARSENESS, height * MIST_COARSENESS);
    Object.assign(pen, { fillStyle: palette.faint, imageSmoothingEnabled: true });
    for (const { left, top, scale, shine } of DUST) {
      pen.globalAlpha = shine;
      pen.fillRect(left, top, Math.min(1.8, 1.2 * scale), Math.min(1.8, 1.2 * scale));
    }
  }

  /** @param {Scene} scene */
  #paintLinks({ sky, lit, focus }) {
    const closeness = Math.min(1.8, this.camera.now.zoom ** 0.4);
    const presence = clamp(17 / Math.sqrt(sky.links.length), 0.3, 1) * closeness * (lit ? 0.25 : 1);
    const hair = this.camera.width / this.pen.canvas.width;
    if (this.#bundled?.sky !== sky) this.#bundled = { sky, ...bundle(sky.links) };
    for (const { links, strength, isBridge } of this.#bundled.hairs) {
      this.#stroke(
        links,
        presence * (0.15 + strength) * (isBridge ? 0.4 : 0.9),
        hair * (0.6 + 0.4 * strength),
      );
    }
    for (const link of this.#bundled.wide) {
      this.#stroke(
        [link],
        presence * (0.15 + link.strength) * (isBridging(link) ? 0.5 : 1),
        0.6 + 1.9 * link.strength,
      );
    }
    for (const link of focus?.links.filter((own) => sky.links.includes(own)) ?? []) {
      this.#stroke([link], 0.5 + link.strength / 2, 0.8 + 2.4 * link.strength);
    }
  }

  /** @param {Link[]} links from one category @param {number} opacity @param {number} width */
  #stroke(links, opacity, width) {
    const pen = this.pen;
    pen.globalAlpha = Math.min(1, opacity);
    pen.strokeStyle = this.palette.of(links[0]?.from.category ?? '').colour;
    pen.lineWidth = width;
    pen.beginPath();
    for (const { from, to } of links) {
      if (!from.scale || !to.scale) continue;
      pen.moveTo(from.left, from.top);
      pen.lineTo(to.left, to.top);
    }
    pen.stroke();
  }

  /** @param {Scene} scene */
  #paintStars({ sky, lit, focus }) {
    const [pen, { width, height }] = [this.pen, this.camera];
    const inSight = sky.stars.filter(({ left, top }) => left > 0 && top > 0 && left < width && top < height);
    const glowing = new Set(inSight.slice(0, MOST_GLOWING));
    for (const cluster of sky.clusters.toSorted(farthestFirst)) {
      const paint = this.palette.of(cluster.category);
      pen.fillStyle = paint.colour;
      for (const star of cluster.stars.sort(farthestFirst)) {
        const { left, top, scale } = star;
        const isLit = star === focus || lit?.has(star);
        const standsOut = isLit && (lit?.size ?? 0) <= MOST_GLOWING;
        const radius = Math.max(this.radiusOf(star), standsOut ? 3.5 : 0);
        const reach = radius * GLOW;
        if (!scale || left < -reach || top < -reach || left > width + reach || top > height + reach) continue;
        pen.globalAlpha = isLit ? 1 : clamp(1.5 * scale - 0.55, 0.3, 1) * (lit ? 0.25 : 1);
        if (radius < SMALLEST_GLOWING)
          pen.fillRect(left - 0.7 * radius, top - 0.7 * radius, 1.4 * radius, 1.4 * radius);
        else if (standsOut || glowing.has(star))
          pen.drawImage(paint.star, left - reach, top - reach, 2 * reach, 2 * reach);
        else {
          pen.beginPath();
          pen.arc(left, top, 0.8 * radius, 0, 2 * Math.PI);
          pen.fill();
        }
        if (!star.pinned && star !== focus) continue;
        pen.strokeStyle = star === focus ? this.palette.text : paint.colour;
        pen.lineWidth = star === focus ? 1.5 : 1;
        pen.beginPath();
        pen.arc(left, top, radius * 1.25 + 3, 0, 2 * Math.PI);
        pen.stroke();
      }
    }
  }
}

/** @param {{scale: number}} a @param {{scale: number}} b */
const farthestFirst = (a, b) => a.scale - b.scale;

/** @param {Link} link */
const isBridging = ({ from, to }) => from.category !== to.category;

/** Links that look alike are painted in one stroke. @param {Link[]} links strongest first */
function bundle(links) {
  if (links.length <= WIDE_LINKS) return { wide: links, hairs: [] };
  const inner = links.filter((link) => !isBridging(link));
  /** @type {Map<string, {links: Link[], strength: number, isBridge: boolean}>} */
  const hairs = new Map();
  for (const link of [...inner.slice(WIDE_LINKS), ...links.filter(isBridging).slice(0, BRIDGES)]) {
    const [strength, isBridge] = [Math.round(link.strength * STRENGTHS) / STRENGTHS, isBridging(link)];
    const key = `${link.from.category} ${strength} ${isBridge}`;
    if (!hairs.has(key)) hairs.set(key, { links: [], strength, isBridge });
    hairs.get(key)?.links.push(link);
  }
  return { wide: inner.slice(0, WIDE_LINKS), hairs: [...hairs.values()] };
}
