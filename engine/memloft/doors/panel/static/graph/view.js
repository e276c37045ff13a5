/** The graph: the canvas, its controls, and what is chosen, filtered or searched for. */

import { Detail } from '../detail.js';
import { button, emptyState, h, iconButton, redraw, searchBox } from '../dom.js';
import { complain, failureState } from '../outcomes.js';
import { call, job } from '../rpc.js';
import { isGraphWindow, openGraphWindow, prefersStillness } from '../surroundings.js';
import { categoryName, counted, memories, number, percent, t } from '../words.js';
import { Camera } from './camera.js';
import { attachControls } from './controls.js';
import { layOut } from './layout.js';
import { Painter } from './painter.js';
import { Palette } from './palette.js';

/** @import {Sky, Star} from './layout.js' */

const RADIANS_A_MS = 0.00007;
const PICK_SLACK_PIXELS = 7;
const MOST_PIXELS = 5e6;

export class GraphView {
  #canvas = h('canvas', { tabindex: 0, role: 'img', 'aria-label': t('Graph of memories', '记忆图谱') });
  #camera = new Camera();
  #painter = new Painter(this.#canvas, this.#camera);
  /** @type {Sky} */
  #whole = { stars: [], links: [], clusters: [] };
  #sky = this.#whole;
  #total = 0;
  /** @type {Set<string>} The categories picked in the legend; none means all. */
  #picked = new Set();
  /** @type {Set<string> | null} */
  #found = null;
  /** @type {Star | null} */
  #selected = null;
  /** @type {Star | null} */
  #hovered = null;
  #switches = { rotate: !prefersStillness(), label: true };
  #frame = 0;
  #asked = 0;
  #legend = h('div', { class: 'legend glass', role: 'group', 'aria-label': t('Categories', '分类') });
  #caption = h('p', { class: 'caption', role: 'status' });
  #notice = h('div', 'notice');
  #search = searchBox(t('Search the graph', '在图谱中搜索'), () => this.#find());
  #detail = new Detail({
    onChange: (id, memory) => this.#changed(id, memory?.id),
    onClose: () => this.#select(null),
    footer: () => this.#related(),
  });
  #isHeld = attachControls(this.#canvas, this.#camera, {
    onMove: () => this.#repaint(),
    onClick: (left, top) => this.#select(this.#starAt(left, top)),
    onReset: () => this.#reset(),
    onHover: (left, top) => {
      this.#hovered = this.#starAt(left, top);
      this.#canvas.classList.toggle('pointing', Boolean(this.#hovered));
      this.#repaint();
    },
  });

  constructor() {
    const blocked = t('The browser blocked the new window.', '浏览器拦截了新窗口。');
    const buttons = h(
      'div',
      'graph-buttons glass',
      this.#toggle('rotate', t('Auto-rotate', '自动旋转')),
      this.#toggle('label', t('Labels', '显示标签')),
      iconButton('reset', t('Reset the view', '重置视角'), () => this.#reset()),
      !isGraphWindow &&
        iconButton(
          'window',
          t('Open in a window', '在独立窗口中打开'),
          () => openGraphWindow() ?? complain(blocked),
        ),
    );
    const help = t(
      'Drag to rotate · right-drag to pan · scroll to zoom · double-click to reset',
      '拖动旋转 · 右键平移 · 滚轮缩放 · 双击复位',
    );
    const foot = h('div', 'graph-foot', h('div', 'lines', this.#caption, h('p', 'help', help)), this.#legend);
    this.overlays = [this.#search.element, buttons, foot, this.#detail.element];
    this.element = h('section', 'graph-view', this.#canvas, this.#notice, ...this.overlays);
    this.#canvas.addEventListener('keydown', (event) => this.#detail.closeOnEscape(event));
    this.#search.input.addEventListener('keydown', (event) => {
      if (event.key === 'Enter' && !event.isComposing) void this.#goToNextMatch();
    });
    new ResizeObserver(() => this.#resize()).observe(this.#canvas);
    addEventListener('themechange', () => {
      this.#painter.palette = new Palette();
      this.#repaint();
    });
  }

  show() {
    return Promise.all([this.#load(), this.#detail.refresh()]);
  }

  /**
   * A change may move the star to another cluster, and give it other relations.
   * @param {string} id
   * @param {string} [newId] differs once an old version is brought back
   */
  async #changed(id, newId) {
    const before = this.#selected;
    await this.#load();
    if (before?.id !== id || (this.#selected && this.#selected.id !== id)) return;
    const star = this.#whole.stars.find((other) => other.id === newId);
    if (!star || !this.#detail.element.classList.contains('open')) return;
    this.#selected = star;
    if (star.category !== before.category) this.#camera.lookAt(star);
    this.#repaint();
    await this.#detail.refresh();
  }

  async #load() {
    const asked = ++this.#asked;
    this.element.ariaBusy = 'true';
    try {
      /** @type {import('../types.js').Graph} */
      const graph = await job('graph');
      if (asked !== this.#asked) return;
      if (!this.#total && !prefersStillness()) this.#camera.arrive();
      [this.#whole, this.#total, this.#hovered] = [layOut(graph), graph.total, null];
      this.#whole.links.sort((a, b) => b.strength - a.strength);
      this.#selected = this.#whole.stars.find((star) => star.id === this.#selected?.id) ?? null;
      const advice = t(
        'Each memory becomes a star here, joined to those like it.',
        '每条记忆都会成为一颗星，并与相关的记忆相连。',
      );
      redraw(
        this.#notice,
        !graph.total && emptyState('graph', t('The sky is still empty', '星空还是空的'), h('p', '', advice)),
      );
      this.element.classList.toggle('bare', !graph.total);
      this.#filter();
      if (this.#found) await this.#find();
    } catch (error) {
      redraw(
        this.#notice,
        failureState(error, () => this.#load()),
      );
    }
    this.element.ariaBusy = null;
  }

  #filter() {
    const { stars, links, clusters } = this.#whole;
    this.#picked = new Set(
      clusters.map(({ category }) => category).filter((category) => this.#picked.has(category)),
    );
    const shows = (/** @type {{category: string}} */ { category }) =>
      !this.#picked.size || this.#picked.has(category);
    this.#sky = {
      stars: stars.filter(shows),
      links: links.filter(({ from, to }) => shows(from) && shows(to)),
      clusters: clusters.filter(shows),
    };
    if (this.#selected && !shows(this.#selected)) this.#select(null);
    const chips = clusters.map((cluster) => {
      const { category } = cluster;
      const pick = () => {
        if (!this.#picked.delete(category)) this.#picked.add(category);
        this.#filter();
      };
      const attributes = { 'data-category': category, 'aria-pressed': this.#picked.has(category) };
      const chip = button(categoryName(category), pick, {
        class: shows(cluster) ? 'chip' : 'chip unused',
        ...attributes,
      });
      chip.append(h('span', 'count', number(cluster.stars.length)));
      return chip;
    });
    redraw(this.#legend, ...chips);
    this.#describe();
  }

  #describe() {
    const [most, total] = [number(this.#whole.stars.length), number(this.#total)];
    this.#caption.textContent = [
      this.#found && counted(this.#matches().length, 'match', 'matches', '条匹配'),
      memories(this.#sky.stars.length),
      counted(this.#sky.links.length, 'link', 'links', '条关联'),
      this.#total > this.#whole.stars.length &&
        t(`showing the ${most} most important of ${total}`, `共 ${total} 条，仅显示最重要的 ${most} 条`),
    ]
      .filter(Boolean)
      .join(' · ');
    this.#repaint();
  }

  #matches() {
    return this.#sky.stars.filter((star) => this.#found?.has(star.id));
  }

  async #find() {
    const query = this.#search.input.value.trim();
    try {
      const found = query ? new Set(await call('matches', { query })) : null;
      if (query !== this.#search.input.value.trim()) return;
      this.#found = found;
      this.#describe();
    } catch (error) {
      complain(error);
    }
  }

  async #goToNextMatch() {
    await this.#find();
    const matches = this.#matches();
    const next = matches[(matches.findIndex((star) => star === this.#selected) + 1) % matches.length];
    if (next) this.#goTo(next);
  }

  /** @param {Star} star */
  #goTo(star) {
    if (!this.#sky.stars.includes(star)) {
      this.#picked.clear();
      this.#filter();
    }
    this.#camera.lookAt(star);
    this.#select(star);
  }

  /** @param {Star | null} star */
  #select(star) {
    this.#selected = star;
    if (star) void this.#detail.open(star.id).then(() => this.#repaint());
    else {
      if (this.#detail.element.contains(document.activeElement)) this.#canvas.focus();
      this.#detail.clear();
    }
    this.#repaint();
  }

  #related() {
    const star = this.#selected;
    const items = star?.links
      .toSorted((a, b) => b.strength - a.strength)
      .map(({ from, to, strength }) => {
        const other = from === star ? to : from;
        const item = button('', () => this.#goTo(other), {
          class: 'neighbour',
          'data-category': other.category,
          'data-key': other.id,
        });
        item.append(h('span', 'label', other.label), h('span', 'count', percent(strength)));
        return item;
      });
    return items?.length ? h('section', '', h('h3', '', t('Related', '相关记忆')), ...items) : null;
  }

  #reset() {
    this.#camera.reset();
    this.#select(null);
  }

  /** @param {'rotate' | 'label'} name @param {string} label */
  #toggle(name, label) {
    const flip = (/** @type {HTMLElement} */ control) => {
      control.ariaPressed = String((this.#switches[name] = !this.#switches[name]));
      this.#repaint();
    };
    return iconButton(name, label, flip, { 'aria-pressed': this.#switches[name] });
  }

  /** @param {number} left @param {number} top */
  #starAt(left, top) {
    let [nearest, least] = [/** @type {Star | null} */ (null), PICK_SLACK_PIXELS];
    for (const star of this.#sky.stars) {
      const gap = Math.hypot(star.left - left, star.top - top) - this.#painter.radiusOf(star);
      if (star.scale && gap < least) [nearest, least] = [star, gap];
    }
    return nearest;
  }

  #resize() {
    const { clientWidth: width, clientHeight: height } = this.#canvas;
    if (!width || !height) return;
    const ratio = Math.min(devicePixelRatio, Math.max(1, Math.sqrt(MOST_PIXELS / (width * height))));
    Object.assign(this.#camera, { width, height });
    Object.assign(this.#canvas, { width: Math.round(width * ratio), height: Math.round(height * ratio) });
    this.#paint(0); // resizing blanked it
    this.#repaint();
  }

  /** Frames follow each other only while something moves. @param {number} [since] */
  #repaint(since = performance.now()) {
    if (this.#frame) return;
    this.#frame = requestAnimationFrame(() => {
      const now = performance.now();
      this.#frame = 0;
      if (!this.element.hidden && this.#camera.width && this.#paint(Math.min(100, now - since)))
        this.#repaint(now);
    });
  }

  /** @param {number} elapsedMs @returns {boolean} whether the next frame will differ */
  #paint(elapsedMs) {
    const [camera, focus] = [this.#camera, this.#hovered ?? this.#selected];
    const isTurning = this.#switches.rotate && this.#sky.stars.length > 0 && !focus && !this.#isHeld();
    if (isTurning) camera.turn(elapsedMs * RADIANS_A_MS, 0);
    const covered = this.overlays.map((overlay) => {
      return {
        left: overlay.offsetLeft,
        top: overlay.offsetTop,
        width: overlay.offsetWidth,
        height: overlay.offsetHeight,
      };
    });
    const detail = this.#detail.element;
    camera.covered = detail.offsetLeft > camera.width / 3 ? detail.offsetWidth : 0;
    const isGliding = camera.glide(prefersStillness() ? Infinity : elapsedMs);
    const scene = { sky: this.#sky, lit: this.#lit(), focus, hasLabels: this.#switches.label, covered };
    const isFading = this.#painter.paint(scene, prefersStillness() ? Infinity : elapsedMs);
    return isTurning || isGliding || isFading;
  }

  /** The chosen star with its neighbours, else the matches. Mere pointing dims nothing. */
  #lit() {
    if (!this.#selected) return this.#found && new Set(this.#matches());
    const near = new Set(this.#selected.links.flatMap(({ from, to }) => [from, to])).add(this.#selected);
    return new Set(this.#sky.stars.filter((star) => near.has(star)));
  }
}
