/** A list box that keeps only the rows in sight in the page. All rows have one height. */

import { h } from '../dom.js';
import { icon } from '../icons.js';
import { t } from '../words.js';

const ROW_HEIGHT = 78;
const SPARE_ROWS = 6;
const ROWS_LEFT_WHEN_MORE_IS_ASKED = 40;

/** @template {{id: string}} Item */
export class Rows {
  /** @type {Item[]} */
  items = [];
  #active = -1;
  #lastTicked = 0;
  /** @type {Map<number, HTMLElement>} */
  #drawn = new Map();
  #sheet = h('div', { class: 'sheet', role: 'presentation' });
  #owner;

  /**
   * @param {string} label
   * @param {object} owner
   * @param {(item: Item) => import('../types.js').Child[]} owner.content
   * @param {(item: Item, how: 'moved' | 'clicked' | 'entered') => unknown} owner.onChoose
   * @param {(item: Item) => boolean | null} owner.isTicked null if it cannot be
   * @param {(items: Item[], on: boolean) => unknown} owner.onTick
   * @param {() => unknown} owner.onNearEnd
   */
  constructor(label, owner) {
    this.#owner = owner;
    this.element = h(
      'div',
      { class: 'rows', role: 'listbox', tabindex: 0, 'aria-label': label },
      this.#sheet,
    );
    this.element.style.setProperty('--row-height', `${ROW_HEIGHT}px`);
    this.element.addEventListener('scroll', () => this.draw(), { passive: true });
    this.element.addEventListener('keydown', (event) => this.#onKey(event));
    new ResizeObserver(() => this.draw()).observe(this.element);
  }

  get active() {
    return this.items[this.#active];
  }

  /** The active row stays so; if it has gone, its successor is. @param {Item[]} items */
  set(items) {
    const { scrollTop } = this.element;
    const top = Math.floor(scrollTop / ROW_HEIGHT);
    const topNow = scrollTop ? items.findIndex((item) => item.id === this.items[top]?.id) : -1;
    const active = this.items[this.#active]?.id;
    const moved = items.findIndex((item) => item.id === active);
    this.#active = moved >= 0 ? moved : Math.min(this.#active, items.length - 1);
    this.items = items;
    this.#drawn.clear();
    this.#sheet.replaceChildren();
    this.#sheet.style.height = `${items.length * ROW_HEIGHT}px`;
    // Rows that arrive above do not push away what is being read.
    if (topNow >= 0 && topNow !== top) this.element.scrollTop = scrollTop + (topNow - top) * ROW_HEIGHT;
    this.draw();
  }

  /** @param {(item: Item) => boolean} isIt */
  activate(isIt) {
    const index = this.items.findIndex(isIt);
    if (index >= 0) this.#active = index;
    this.draw();
  }

  /** @param {number} index @param {boolean} isRange from the row that was last ticked */
  #tick(index, isRange) {
    const item = this.items[index];
    if (!item) return;
    const from = isRange ? this.#lastTicked : index;
    this.#active = this.#lastTicked = index;
    this.#owner.onTick(
      this.items.slice(Math.min(from, index), Math.max(from, index) + 1),
      !this.#owner.isTicked(item),
    );
  }

  rewind() {
    [this.#active, this.#lastTicked] = [-1, 0];
    this.element.scrollTop = 0;
  }

  /** @param {number} index @param {'moved' | 'clicked' | 'entered'} how */
  choose(index, how) {
    this.#active = Math.max(0, Math.min(index, this.items.length - 1));
    const item = this.items[this.#active];
    if (!item) return;
    const [top, { scrollTop, clientHeight }] = [this.#active * ROW_HEIGHT, this.element];
    this.element.scrollTop = Math.min(top, Math.max(scrollTop, top + ROW_HEIGHT - clientHeight));
    this.draw();
    this.#owner.onChoose(item, how);
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    const screen = Math.floor(this.element.clientHeight / ROW_HEIGHT);
    /** @type {Record<string, number>} */
    const steps = {
      ArrowDown: 1,
      ArrowUp: -1,
      PageDown: screen,
      PageUp: -screen,
      Home: -Infinity,
      End: Infinity,
    };
    const step = steps[event.key];
    if (step !== undefined) this.choose(this.#active + step, 'moved');
    else if (event.key === 'Enter') this.choose(this.#active, 'entered');
    else if (event.key === ' ') this.#tick(this.#active, event.shiftKey);
    else return;
    event.preventDefault();
  }

  draw() {
    const { scrollTop, clientHeight } = this.element;
    const first = Math.max(0, Math.floor(scrollTop / ROW_HEIGHT) - SPARE_ROWS);
    const end = Math.ceil((scrollTop + clientHeight) / ROW_HEIGHT) + SPARE_ROWS;
    for (const [index, row] of this.#drawn) {
      if (index >= first && index < end) continue;
      row.remove();
      this.#drawn.delete(index);
    }
    this.items.slice(first, end).forEach((item, offset) => {
      const row = this.#drawn.get(first + offset) ?? this.#add(item, first + offset);
      row.ariaSelected = String(first + offset === this.#active);
      row.ariaChecked = this.#owner.isTicked(item)?.toString() ?? null;
    });
    if (this.#drawn.has(this.#active))
      this.element.setAttribute('aria-activedescendant', `row-${this.#active}`);
    else this.element.removeAttribute('aria-activedescendant');
    if (clientHeight && end + ROWS_LEFT_WHEN_MORE_IS_ASKED > this.items.length) this.#owner.onNearEnd();
  }

  /** @param {Item} item @param {number} index */
  #add(item, index) {
    const place = { id: `row-${index}`, 'aria-posinset': index + 1, 'aria-setsize': this.items.length };
    const tick = h('span', { class: 'tick', title: t('Select', '选择') }, icon('check'));
    const onclick = (/** @type {MouseEvent} */ event) =>
      event.composedPath().includes(tick) || event.shiftKey || event.ctrlKey || event.metaKey
        ? this.#tick(index, event.shiftKey)
        : this.choose(index, 'clicked');
    const row = h(
      'div',
      { class: 'row', role: 'option', ...place, onclick },
      tick,
      ...this.#owner.content(item),
    );
    row.style.top = `${index * ROW_HEIGHT}px`;
    this.#sheet.insertBefore(row, this.#firstAfter(index));
    this.#drawn.set(index, row);
    return row;
  }

  /** Screen readers follow the page's order, not the rows' positions. @param {number} index */
  #firstAfter(index) {
    return this.#drawn.get(Math.min(...[...this.#drawn.keys()].filter((other) => other > index))) ?? null;
  }
}
