/** The list: memories newest first, or the best matches among memories and notes, beside a pane. */

import { go, place } from '../address.js';
import { button, h, redraw } from '../dom.js';
import { complain, failureState } from '../outcomes.js';
import { BriefingPage } from '../pane/briefing.js';
import { conversationPage } from '../pane/conversation.js';
import { MemoryPage } from '../pane/memory.js';
import { notePage } from '../pane/note.js';
import { Pane } from '../pane/pane.js';
import { call } from '../rpc.js';
import { number, t } from '../words.js';
import { memoryRow, noteRow, nothingListed } from './content.js';
import { Filters, isFiltered, wanted } from './filters.js';
import { Rows } from './rows.js';
import { Selection } from './selection.js';

/** @import {Change, Cursor, Hit, ListedMemory, Page} from '../types.js' */
/** @typedef {ListedMemory | Hit} Item */

const PAGE_ROWS = 120;
const MOST_ROWS_AT_ONCE = 1000;

/** @param {Item} item @returns {item is ListedMemory} */
const isMemory = (item) => 'summary' in item;

/** @param {Item} item */
const addressOf = (item) =>
  isMemory(item) ? { open: item.id, note: '' } : { open: '', note: `${item.path}:${item.line}` };

export class ListView {
  /** The filters that the rows answer, as JSON. */
  #question = '';
  #answer = '';
  #isInSight = false;
  /** How many of a search's matches are asked for. */
  #best = PAGE_ROWS;
  /** @type {Cursor | null} */
  #next = null;
  /** Tells the answers to the latest question from those that came too late. */
  #asked = 0;
  #paneShown = Promise.resolve();
  #filters = new Filters();
  #notice = h('div', 'notice');
  #foot = h('div', 'foot');
  #pane = new Pane(() => this.#focus());
  /** @type {Selection} */
  #selection = new Selection({
    listed: () => this.#rows.items.filter(isMemory).map(({ id }) => id),
    onChange: () => {
      this.element.classList.toggle('selecting', this.#selection.ids.size > 0);
      this.#rows.draw();
    },
    onEnd: (gone) => {
      if (gone.includes(place().open)) go({ open: '' }, true);
      this.#focus();
    },
  });
  /** @type {Rows<Item>} */
  #rows = new Rows(t('Memories', '记忆'), {
    content: (item) => (isMemory(item) ? memoryRow(item) : noteRow(item)),
    isTicked: (item) => (isMemory(item) ? this.#selection.ids.has(item.id) : null),
    onTick: (items, on) =>
      this.#selection.tick(
        items.filter(isMemory).map(({ id }) => id),
        on,
      ),
    onNearEnd: () => this.#loadMore(),
    onChoose: async (item, how) => {
      if (how === 'moved' && !this.#pane.isBeside(this.#rows.element)) return;
      go(addressOf(item), how === 'moved' && Boolean(place().open || place().note));
      await this.#paneShown;
      if (how === 'entered') this.#pane.element.focus();
    },
  });

  constructor() {
    const column = h(
      'div',
      'column',
      this.#filters.element,
      this.#selection.element,
      this.#notice,
      this.#rows.element,
      this.#foot,
    );
    this.element = h('section', 'list-view', column, this.#pane.element);
    this.#filters.search.input.addEventListener('keydown', (event) => {
      if (event.key !== 'ArrowDown' || event.isComposing) return;
      event.preventDefault();
      this.#rows.element.focus();
      this.#rows.choose(0, 'moved');
    });
    this.#rows.element.addEventListener('keydown', (event) => this.#onKey(event));
  }

  show() {
    const [question, wasInSight] = [JSON.stringify(wanted()), this.#isInSight];
    this.#isInSight = true;
    this.#filters.show();
    if (question !== this.#question) {
      [this.#question, this.#answer, this.#best] = [question, '', PAGE_ROWS];
      this.#selection.set([]);
      void this.#ask();
    } else if (!wasInSight) void this.#ask();
    if (!wasInSight) void this.#pane.refresh();
    this.#markOpenRow();
    this.#paneShown = this.#showPane();
  }

  hide() {
    this.#isInSight = false;
  }

  /** @param {Change} change */
  refresh({ gone }) {
    return Promise.all([this.#ask(gone), this.#pane.refresh()]);
  }

  async #showPane() {
    const { open, note, conversation, project, pane } = place();
    /** @type {import('../pane/pane.js').Wanted} */
    let page = [`briefing ${project}`, (close) => new BriefingPage(project, close)];
    if (conversation)
      page = [`conversation ${conversation}`, (close) => conversationPage(conversation, close)];
    if (note) page = [`note ${note}`, (close) => notePage(note, close)];
    if (open) page = [`memory ${open}`, (close) => new MemoryPage(open, close)];
    const isOpen = Boolean(open || note || pane);
    await this.#pane.show(page, isOpen);
    // What is covered cannot keep the focus.
    const isCovering = isOpen && !this.#pane.isBeside(this.#filters.element);
    if (isCovering && !this.#pane.element.contains(document.activeElement)) this.#pane.element.focus();
  }

  #markOpenRow() {
    const { open, note } = place();
    if (open || note)
      this.#rows.activate((item) => (open ? item.id === open : addressOf(item).note === note));
  }

  #focus() {
    (this.#rows.items.length ? this.#rows.element : this.#filters.search.input).focus();
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    const [selection, control, active] = [this.#selection, this.#rows.element, this.#rows.active];
    if (event.key === 'a' && (event.ctrlKey || event.metaKey)) void selection.all(control);
    else if (event.key === 'Delete' && selection.ids.size) void selection.delete(control);
    else if (event.key === 'Delete' && active && isMemory(active))
      void selection.delete(control, [active.id]);
    else if (event.key === 'Escape' && selection.ids.size) selection.set([]);
    else return this.#pane.closeOnEscape(event);
    event.preventDefault();
    event.stopPropagation();
  }

  /** Asked again, it fetches as many rows as there are, so that the user keeps their place. @param {string[]} [gone] */
  async #ask(gone = []) {
    const [asked, isNew] = [++this.#asked, !this.#answer];
    const loaded = isNew ? 0 : this.#rows.items.length;
    const rows = Math.min(MOST_ROWS_AT_ONCE, place().q ? this.#best : Math.max(PAGE_ROWS, loaded));
    if (isNew) [this.#next, this.element.ariaBusy] = [null, 'true'];
    try {
      /** @type {Page} */
      const page = await call('list', { wanted: wanted(), rows });
      const isBare = !page.rows.length && !isFiltered() && !place().project;
      const notes = isBare ? (await call('state')).status.counts.files : 0;
      if (asked !== this.#asked) return;
      const held = isNew ? [] : this.#rows.items; // more may have been loaded meanwhile
      const answer = JSON.stringify([page, notes, gone]);
      if (answer !== this.#answer) {
        this.#answer = answer;
        const end =
          held.length > rows && page.next ? held.findIndex(({ id }) => id === page.rows.at(-1)?.id) : -1;
        const beyond = end < 0 ? [] : held.slice(end + 1).filter(({ id }) => !gone.includes(id));
        if (!beyond.length) this.#next = page.next;
        if (isNew) this.#rows.rewind();
        this.element.classList.toggle('bare', isBare);
        this.#draw({ ...page, rows: [...page.rows, ...beyond] }, notes);
      }
    } catch (error) {
      if (asked !== this.#asked) return;
      this.#answer = '';
      this.#rows.set([]);
      redraw(this.#foot);
      redraw(
        this.#notice,
        failureState(error, () => this.#ask()),
      );
    }
    this.element.ariaBusy = null;
  }

  async #loadMore() {
    const [question, after] = [this.#question, this.#next];
    if (!after) return;
    this.#next = null; // so that scrolling on does not ask twice
    const last = this.#rows.items.at(-1)?.id;
    const isStillWanted = () => question === this.#question && last === this.#rows.items.at(-1)?.id;
    try {
      /** @type {Page} */
      const page = await call('list', { wanted: wanted(), after });
      if (!isStillWanted()) return;
      this.#next = page.next;
      this.#rows.set([...this.#rows.items, ...page.rows]);
    } catch (error) {
      if (isStillWanted()) this.#next = after;
      complain(error);
    }
  }

  /** @param {Page} page @param {number} notes */
  #draw({ rows, counts, more }, notes) {
    const hadFocus = this.#rows.element === document.activeElement;
    const [before, now] = [this.#rows.items, new Set(rows.map(({ id }) => id))];
    redraw(this.#notice, !rows.length && nothingListed(notes));
    this.#rows.set(rows);
    this.#markOpenRow();
    const left = before.map(({ id }) => id).filter((id) => !now.has(id) && this.#selection.ids.has(id));
    if (left.length) this.#selection.tick(left, false);
    this.#filters.showCounts(counts ?? {}, more);
    const showMore = () => {
      this.#best = Math.min(MOST_ROWS_AT_ONCE, 3 * this.#best);
      return this.#ask();
    };
    redraw(
      this.#foot,
      more &&
        t(
          `Only the best ${number(this.#best)} matches are listed.`,
          `只列出了最匹配的 ${number(this.#best)} 条。`,
        ),
      more &&
        this.#best < MOST_ROWS_AT_ONCE &&
        button(t('Show more', '显示更多'), showMore, { class: 'link' }),
    );
    if (hadFocus) this.#focus();
  }
}
