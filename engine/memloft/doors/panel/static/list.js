/** The list: memories newest first, then the notes that match the search. */

import { Detail } from './detail.js';
import { badge, button, emptyState, h, marked, redraw, searchBox } from './dom.js';
import { icon } from './icons.js';
import { complain, failureState } from './outcomes.js';
import { Rows } from './rows.js';
import { call } from './rpc.js';
import { CATEGORIES, ago, moment, number, t } from './words.js';

/** @import {Cursor, Hit, ListedMemory, Memory, Page} from './types.js' */

const NOTES = 'notes';

export class ListView {
  #query = '';
  /** A category, NOTES, or empty for everything. */
  #filter = '';
  /** @type {ListedMemory[]} */
  #memories = [];
  /** @type {Hit[]} */
  #notes = [];
  /** @type {Record<string, number>} */
  #counts = {};
  /** @type {Cursor | null} */
  #next = null;
  /** Tells the answers to the latest question from those that came too late. */
  #asked = 0;
  #chips = h('div', { class: 'chips', role: 'group', 'aria-label': t('Categories', '分类') });
  #notice = h('div', 'notice');
  #search = searchBox(t('Search memories and notes', '搜索记忆和笔记'), (query) => {
    if (query !== this.#query) this.#ask(query, query || this.#filter !== NOTES ? this.#filter : '');
  });
  #detail = new Detail({
    onChange: (id, memory) => this.#changed(id, memory),
    onClose: () => this.#rows.element.focus(),
  });
  /** @type {Rows<ListedMemory | Hit>} */
  #rows = new Rows(t('Memories', '记忆'), {
    content: (item) => ('summary' in item ? memoryRow(item) : noteRow(item)),
    onNearEnd: () => this.#loadMore(),
    onChoose: async (item, how) => {
      if (how === 'moved' && !this.#detail.isBeside(this.#rows.element)) return;
      if ('summary' in item) await this.#detail.open(item.id);
      else this.#detail.openNote(item);
      // Rows that are covered cannot keep the focus.
      if (how === 'entered' || !this.#detail.isBeside(this.#rows.element)) this.#detail.element.focus();
    },
  });

  constructor() {
    const tools = h('div', 'tools', this.#search.element, this.#chips);
    const column = h('div', 'column', this.#notice, this.#rows.element);
    this.element = h('section', 'list-view', tools, h('div', 'panes', column, this.#detail.element));
    this.#search.input.addEventListener('keydown', (event) => {
      if (event.key !== 'ArrowDown' || event.isComposing) return;
      event.preventDefault();
      this.#rows.element.focus();
      this.#rows.choose(0, 'moved');
    });
    this.#rows.element.addEventListener('keydown', (event) => this.#detail.closeOnEscape(event));
    document.addEventListener('visibilitychange', () => {
      // Conversations went on meanwhile. Someone who has scrolled down keeps their place instead.
      if (!document.hidden && !this.element.hidden && !this.#rows.element.scrollTop) void this.show();
    });
  }

  /** `#list/ID` opens that memory. */
  async show() {
    const [, id] = location.hash.split('/');
    if (!id) return Promise.all([this.#ask(this.#query, this.#filter), this.#detail.refresh()]);
    history.replaceState(null, '', '#list');
    await Promise.all([this.#ask(this.#query, this.#filter), this.#detail.open(id)]);
    this.#detail.element.focus();
  }

  /** @param {string} query @param {string} filter */
  async #ask(query, filter) {
    const asked = ++this.#asked;
    const isRepeat = query === this.#query && filter === this.#filter && !this.#rows.element.scrollTop;
    [this.#query, this.#filter, this.#next] = [query, filter, null];
    this.element.ariaBusy = 'true';
    try {
      const [page, notes] = await Promise.all([this.#page(null), query ? call('notes', { query }) : []]);
      if (asked !== this.#asked) return;
      if (!isRepeat) this.#rows.rewind();
      [this.#memories, this.#next] = filter === NOTES ? [[], null] : [page.rows, page.next];
      [this.#notes, this.#counts] = [notes, page.counts ?? {}];
      this.#draw();
    } catch (error) {
      if (asked !== this.#asked) return;
      this.#rows.set([]);
      redraw(
        this.#notice,
        failureState(error, () => this.#ask(query, filter)),
      );
    }
    this.element.ariaBusy = null;
  }

  /** @param {Cursor | null} after @returns {Promise<Page>} */
  #page(after) {
    const category = this.#filter in CATEGORIES ? this.#filter : null;
    return call('list', { query: this.#query, category, after });
  }

  async #loadMore() {
    const [asked, after] = [this.#asked, this.#next];
    if (!after) return;
    this.#next = null; // so that scrolling on does not ask twice
    try {
      const page = await this.#page(after);
      if (asked !== this.#asked) return;
      this.#next = page.next;
      this.#memories.push(...page.rows);
      this.#draw();
    } catch (error) {
      if (asked === this.#asked) this.#next = after;
      complain(error);
    }
  }

  /** The row stays where it is, so that the user keeps their place. @param {string} id @param {Memory | null} memory */
  #changed(id, memory) {
    const index = this.#memories.findIndex((row) => row.id === id);
    const row = this.#memories[index];
    if (!row) return void this.#ask(this.#query, this.#filter);
    this.#counts[row.category] = (this.#counts[row.category] ?? 1) - 1;
    if (memory) {
      this.#counts[memory.category] = (this.#counts[memory.category] ?? 0) + 1;
      const summary = memory.text.replace(/\s+/g, ' ');
      const highlights = summary.startsWith(row.summary) ? row.highlights : [];
      this.#memories[index] = { ...memory, summary, highlights };
    } else this.#memories.splice(index, 1);
    this.#draw();
  }

  #draw() {
    const total = Object.values(this.#counts).reduce((sum, count) => sum + count, 0);
    const withNotes = this.#filter === NOTES || (!this.#filter && !this.#next);
    this.#rows.set([...this.#memories, ...(withNotes ? this.#notes : [])]);
    this.element.classList.toggle('bare', !this.#rows.items.length);
    redraw(this.#notice, !this.#rows.items.length && this.#nothing());
    redraw(
      this.#chips,
      this.#chip('', t('All', '全部'), total + this.#notes.length),
      ...Object.entries(CATEGORIES).map(([category, name]) =>
        this.#chip(category, name, this.#counts[category] ?? 0),
      ),
      this.#query && this.#chip(NOTES, t('Notes', '笔记'), this.#notes.length),
    );
  }

  /** @param {string} filter @param {string} name @param {number} count */
  #chip(filter, name, count) {
    const chip = button(name, () => this.#ask(this.#query, filter === this.#filter ? '' : filter), {
      class: count ? 'chip' : 'chip unused',
      'data-category': filter || undefined,
      'aria-pressed': filter === this.#filter,
    });
    chip.append(h('span', 'count', number(count)));
    return chip;
  }

  #nothing() {
    if (this.#query || this.#filter) {
      const advice = t('Try fewer words, or another category.', '试试减少关键词，或换一个分类。');
      return emptyState('search', t('Nothing matches', '没有找到'), h('p', '', advice));
    }
    const advice = t(
      'Tell your agent “remember that…”, or just talk to it. What matters is kept here, encrypted on this machine.',
      '对智能体说“记住……”，或者照常聊天。重要的内容会加密保存在本机，并显示在这里。',
    );
    const buttons = h(
      'div',
      'buttons',
      button(t('Add a folder of notes', '添加笔记文件夹'), () => location.replace('#settings/notes'), {
        icon: 'folder',
      }),
      button(t('Import memories', '导入记忆'), () => location.replace('#settings/safety')),
    );
    return emptyState('graph', t('No memories yet', '还没有记忆'), h('p', '', advice), buttons);
  }
}

/** @param {ListedMemory} memory */
function memoryRow(memory) {
  /** @param {string} name @param {string} title */
  const flag = (name, title) => h('span', { class: `flag ${name}`, role: 'img', title }, icon(name));
  const isSilent = memory.blocked || memory.muted;
  return [
    h(
      'div',
      'meta',
      badge(memory.category),
      memory.project && h('span', 'place', memory.project),
      memory.pinned && flag('star', t('Pinned', '已置顶')),
      isSilent && flag('block', t('Not recalled automatically', '不会自动召回')),
      h('time', { datetime: memory.time, title: moment(memory.time) }, ago(memory.time)),
    ),
    h('p', isSilent ? 'summary silent' : 'summary', ...marked(memory.summary, memory.highlights)),
  ];
}

/** @param {Hit} note */
function noteRow(note) {
  const kind = h('span', { class: 'badge', 'data-category': NOTES }, t('Note', '笔记'));
  const place = h('span', 'place path', h('bdi', '', `${note.path}:${note.line}`));
  // Begin near the first match, which may lie beyond what two lines hold.
  const cut = Math.max(0, (note.highlights?.[0]?.[0] ?? 0) - 40);
  const spans = note.highlights?.map(
    ([start, end]) => /** @type {[number, number]} */ ([start - cut, end - cut]),
  );
  const text = marked([...note.text].slice(cut).join(''), spans);
  return [h('div', 'meta', kind, place), h('p', 'summary', cut > 0 && '…', ...text)];
}
