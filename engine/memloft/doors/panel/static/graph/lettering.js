/** The names of clusters and the labels of stars. */

import { categoryName } from '../words.js';
import { clamp } from './camera.js';
import { fitLabels } from './labels.js';

/** @import {Cluster, Star} from './layout.js' */
/** @import {Painter, Scene} from './painter.js' */

const WIDEST = 168;
const HEIGHT = 20;
const PADDING = 7;
const CANDIDATES = 200;
const PIXELS_A_LABEL = 75_000;
const FADE_MS = 180;

export class Lettering {
  #painter;
  /** @type {WeakMap<Star, {text: string, width: number}>} */
  #captions = new WeakMap();
  /** @type {Map<Star, {opacity: number, isLeft: boolean, box: import('./labels.js').Box}>} The labels on the screen. */
  #showing = new Map();

  /** @param {Painter} painter */
  constructor(painter) {
    this.#painter = painter;
  }

  /** @param {Scene} scene @param {number} elapsedMs @returns {boolean} whether a label is still fading in */
  paint(scene, elapsedMs) {
    const { pen, camera, palette } = this.#painter;
    pen.textBaseline = 'middle';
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
    const room = Math.max(3, (camera.width * camera.height) / PIXELS_A_LABEL);
    const most = room * (scene.lit ? 2 : clamp(camera.now.zoom, 1, 3));
    const labels = fitLabels(this.#candidates(scene), camera, [...scene.covered, ...titles], most);
    const before = this.#showing;
    this.#showing = new Map();
    for (const label of labels) {
      const { star, isLeft } = label;
      const opacity = Math.min(1, (before.get(star)?.opacity ?? 0) + elapsedMs / FADE_MS);
      const nearness = scene.lit || star === scene.focus ? 1 : clamp(1.6 * star.scale - 0.7, 0.72, 0.95);
      this.#showing.set(star, { opacity, isLeft, box: label });
      this.#write(label, palette.text, opacity * nearness);
    }
    return [...this.#showing.values()].some(({ opacity }) => opacity < 1);
  }

  /** The star whose label is at this point. @param {number} x @param {number} y */
  starAt(x, y) {
    for (const [star, { box }] of this.#showing) {
      if (x >= box.left && x <= box.left + box.width && y >= box.top && y <= box.top + box.height)
        return star;
    }
    return null;
  }

  /** @param {Cluster} cluster */
  #title({ category, left, top, radius, scale }) {
    const { pen, camera, palette } = this.#painter;
    const text = categoryName(category);
    const width = pen.measureText(text).width + 2 * PADDING;
    const above = top - radius * scale * camera.unit * 0.8 - HEIGHT;
    return {
      text,
      colour: palette.of(category).colour,
      left: left - width / 2,
      top: above,
      width,
      height: HEIGHT + 4,
    };
  }

  /** @param {Scene} scene */
  *#candidates({ sky, lit, focus, hasLabels }) {
    const { width, height } = this.#painter.camera;
    const inSight = (hasLabels ? sky.stars : [])
      .filter((star) => star !== focus && (!lit || lit.has(star)))
      .filter(({ left, top, scale }) => scale && left > 0 && top > 0 && left < width && top < height)
      .slice(0, CANDIDATES);
    for (const star of focus?.scale ? [focus, ...inSight] : inSight) {
      const { text, width: own } = this.#caption(star);
      const gap = this.#painter.radiusOf(star) * 1.25 + 4;
      // A new label needs more room than one that is showing, so that none flickers at the limit.
      const margin = (lit ? 1 : 8) + (this.#showing.has(star) ? 0 : 4);
      // It points out of its cluster, and keeps its side while the sky turns.
      const middle = sky.clusters.find(({ category }) => category === star.category)?.left ?? 0;
      const prefersLeft = this.#showing.get(star)?.isLeft ?? star.left < middle;
      const isLeft = prefersLeft ? star.left - gap - own > 0 : star.left + gap + own > width;
      const left = isLeft ? star.left - gap - own : star.left + gap;
      yield { star, isLeft, text, left, top: star.top - HEIGHT / 2, width: own, height: HEIGHT, margin };
    }
  }

  /** @param {Star} star */
  #caption(star) {
    let caption = this.#captions.get(star);
    if (!caption) {
      const { pen } = this.#painter;
      const points = [...star.label];
      for (let width; (width = pen.measureText(points.join('')).width) > WIDEST;) {
        points.length = Math.floor((points.length * WIDEST) / width);
      }
      const kept = points.join('');
      const text = kept === star.label ? kept : `${kept.replace(/ [!-~]{0,8}$|[\s,，。、；]+$/, '')}…`;
      caption = { text, width: pen.measureText(text).width + 2 * PADDING };
      this.#captions.set(star, caption);
    }
    return caption;
  }

  /** @param {import('./labels.js').Box & {text: string}} label @param {string} colour @param {number} opacity */
  #write({ text, left, top, width, height }, colour, opacity) {
    const { pen, palette } = this.#painter;
    pen.globalAlpha = opacity;
    pen.fillStyle = `${palette.sky}b8`;
    pen.beginPath();
    pen.roundRect(left, top, width, height, height / 2);
    pen.fill();
    pen.fillStyle = colour;
    pen.fillText(text, left + PADDING, top + height / 2 + 0.5);
  }
}
