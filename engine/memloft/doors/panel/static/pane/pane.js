/** The pane beside the list or over the graph. The address says which page it holds. */

import { go, place } from '../address.js';
import { h } from '../dom.js';
import { t } from '../words.js';

/** @import {PanePage} from '../types.js' */
/** @typedef {[key: string, build: (close: () => void) => PanePage]} Wanted */

export class Pane {
  element = h('aside', { class: 'detail', tabindex: -1, 'aria-label': t('Details', '详情') });
  #key = '';
  /** @type {PanePage | null} */
  #page = null;
  #onClose;

  /** @param {() => unknown} onClose puts the focus somewhere else */
  constructor(onClose) {
    this.#onClose = onClose;
    this.element.addEventListener('keydown', (event) => this.closeOnEscape(event));
  }

  /** Whether it has room of its own, rather than covering the other. @param {HTMLElement} other */
  isBeside(other) {
    return this.element.getBoundingClientRect().left >= other.getBoundingClientRect().right - 1;
  }

  /**
   * The old page stays until the new one has its content.
   * @param {Wanted | null} wanted
   * @param {boolean} isOpen false for a page that only fills room which is there anyway
   */
  async show(wanted, isOpen) {
    const [key = '', build] = wanted ?? [];
    if (!isOpen) this.element.classList.remove('open');
    if (key !== this.#key) [this.#key, this.#page] = [key, build?.(() => this.#close()) ?? null];
    const page = this.#page;
    page?.followAddress?.();
    if (!page?.element.isConnected) {
      await page?.refresh();
      if (page !== this.#page) return;
      const hadFocus = this.element.contains(document.activeElement);
      this.element.replaceChildren(page?.element ?? '');
      this.element.scrollTop = 0;
      if (hadFocus) this.element.focus();
    }
    this.element.classList.toggle('open', isOpen);
  }

  refresh() {
    return this.#page?.refresh();
  }

  /** @param {KeyboardEvent} event */
  closeOnEscape(event) {
    if (event.key !== 'Escape' || event.isComposing || !this.element.classList.contains('open')) return;
    event.stopPropagation();
    this.#close();
  }

  /** A memory or a note closes onto the page from which it was opened. */
  #close() {
    const { open, note, pane, view } = place();
    const isOnAPage = view === 'list' && pane && (open || note);
    go(isOnAPage ? { open: '', note: '' } : { open: '', note: '', pane: '' });
    if (!isOnAPage) this.#onClose();
  }
}
