/** The graph: the canvas, its controls, and what is chosen, filtered or searched for. */

import { go, place } from '../address.js';
import { button, emptyState, h, iconButton, redraw, searchBox } from '../dom.js';
import { complain, failureState } from '../outcomes.js';
import { MemoryPage } from '../pane/memory.js';
import { Pane } from '../pane/pane.js';
import { job } from '../rpc.js';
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
  /** The graph that is drawn, as JSON. */
  #drawn = '';
  /** @type {import('../address.js').Place | null} The address that it last followed; null while out of sight. */
  #followed = null;
  /** @type {MemoryPage | null} */
  #page = null;
  /** @type {Set<string>} The categories picked in the legend; none means all. */
  #picked = new Set();
  /** @type {Map<string, number> | null} The rank of each match. */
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
  #search = searchBox(t('Search the graph', '在图谱中搜索'), (q) => this.#ask(q));
  #detail = new Pane(() => this.#canvas.focus());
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
    const [before, now] = [this.#followed, place()];
    this.#followed = now;
    this.#search.show(now.q);
    if (!before) void this.#detail.refresh();
    if (before?.project !== now.project) void this.#load();
    else if (before.q !== now.q) void this.#find();
    if (before?.legend !== now.legend) this.#filter();
    void this.#followOpenMemory();
  }

  hide() {
    this.#followed = null;
  }

  /** @param {import('../types.js').Change} change */
  refresh({ isOfMemories }) {
    return Promise.all([isOfMemories && this.#load(), this.#detail.refresh()]);
  }

  async #followOpenMemory() {
    const { open } = place();
    this.#selected = this.#whole.stars.find((star) => star.id === open) ?? null;
    const build = (/** @type {() => void} */ close) =>
      (this.#page = new MemoryPage(open, close, () => this.#related()));
    await this.#detail.show(open ? [open, build] : null, Boolean(open));
    this.#repaint();
  }

  async #load() {
    const asked = ++this.#asked;
    this.element.ariaBusy = 'true';
    try {
      /** @type {import('../types.js').Graph} */
      const graph = await job('graph', { project: place().project });
      if (asked !== this.#asked) return;
      if (JSON.stringify(graph) !== this.#drawn) this.#draw(graph);
      await this.#find();
    } catch (error) {
      this.#drawn = '';
      redraw(
        this.#notice,
        failureState(error, () => this.#load()),
      );
    }
    this.element.ariaBusy = null;
  }

  /** @param {import('../types.js').Graph} graph */
  #draw(graph) {
    this.#drawn = JSON.stringify(graph);
    if (!this.#total && !prefersStillness()) this.#camera.arrive();
    [this.#whole, this.#total, this.#hovered] = [layOut(graph), graph.total, null];
    this.#whole.links.sort((a, b) => b.strength - a.strength);
    const before = this.#selected;
    this.#selected = this.#whole.stars.find((star) => star.id === place().open) ?? null;
    if (this.#selected && this.#selected.category !== before?.category) this.#camera.lookAt(this.#selected);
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
    this.#page?.redraw();
  }

  #filter() {
    const { stars, links, clusters } = this.#whole;
    const picked = place().legend.split(',');
    this.#picked = new Set(
      clusters.map(({ category }) => category).filter((category) => picked.includes(category)),
    );
    const shows = (/** @type {{category: string}} */ { category }) =>
      !this.#picked.size || this.#picked.has(category);
    this.#sky = {
      stars: stars.filter(shows),
      links: links.filter(({ from, to }) => shows(from) && shows(to)),
      clusters: clusters.filter(shows),
    };
    const chips = clusters.map((cluster) => {
      const { category } = cluster;
      const pick = () => {
        if (!this.#picked.delete(category)) this.#picked.add(category);
        const hidesTheOpenOne = this.#selected && !shows(this.#selected);
        go({ legend: [...this.#picked].join(','), ...(hidesTheOpenOne && { open: '' }) });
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
    const matches = this.#matches(this.#whole).length;
    const hidden = matches - this.#matches(this.#sky).length;
    this.#caption.textContent = [
      this.#found && counted(matches, 'match', 'matches', '条匹配'),
      hidden > 0 && t(`${number(hidden)} hidden by the legend`, `其中 ${number(hidden)} 条被图例隐藏`),
      memories(this.#sky.stars.length),
      counted(this.#sky.links.length, 'link', 'links', '条关联'),
      this.#total > this.#whole.stars.length &&
        t(`showing the ${most} most important of ${total}`, `共 ${total} 条，仅显示最重要的 ${most} 条`),
    ]
      .filter(Boolean)
      .join(' · ');
    this.#repaint();
  }

  /** Best first. @param {Sky} sky */
  #matches(sky) {
    const found = this.#found;
    if (!found) return [];
    return sky.stars
      .filter(({ id }) => found.has(id))
      .sort((a, b) => (found.get(a.id) ?? 0) - (found.get(b.id) ?? 0));
  }

  /** @param {string} q */
  #ask(q) {
    if (q !== place().q) go({ q }, Boolean(q && place().q));
  }

  async #find() {
    const { q: query, project } = place();
    try {
      /** @type {string[] | null} */
      const ids = query ? await job('matches', { wanted: { query, project } }) : null;
      if (query !== place().q) return;
      this.#found = ids && new Map(ids.map((id, rank) => [id, rank]));
      this.#describe();
    } catch (error) {
      complain(error);
    }
  }

  async #goToNextMatch() {
    this.#ask(this.#search.input.value.trim());
    await this.#find();
    const matches = this.#matches(this.#whole);
    const next = matches[(matches.findIndex((star) => star === this.#selected) + 1) % matches.length];
    if (next) this.#goTo(next);
  }

  /** @param {Star} star */
  #goTo(star) {
    this.#camera.lookAt(star);
    go({ open: star.id, ...(!this.#sky.stars.includes(star) && { legend: '' }) });
  }

  /** @param {Star | null} star */
  #select(star) {
    if (!star && this.#detail.element.contains(document.activeElement)) this.#canvas.focus();
    go({ open: star?.id ?? '' });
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
    return nearest ?? this.#painter.lettering.starAt(left, top);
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

  /** The matches, and the chosen star with its neighbours. Mere pointing dims nothing. */
  #lit() {
    const [star, found] = [this.#selected, this.#found];
    if (!star && !found) return null;
    const near = new Set(star ? [star, ...star.links.flatMap(({ from, to }) => [from, to])] : []);
    return new Set(this.#sky.stars.filter((other) => near.has(other) || found?.has(other.id)));
  }
}
