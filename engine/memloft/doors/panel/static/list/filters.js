/** The controls above the list. They only read and change the address. */

import { NO_FILTERS, go, place } from '../address.js';
import { button, h, redraw, searchBox } from '../dom.js';
import { icon } from '../icons.js';
import { CATEGORIES, number, t } from '../words.js';

export const NOTES = 'notes';

/** What the engine is asked for. */
export function wanted() {
  const { q, project, category, conversation, kind, pinned, blocked, since, until } = place();
  return {
    query: q,
    project,
    category,
    conversation,
    kind,
    pinned: !!pinned,
    blocked: !!blocked,
    since,
    until,
  };
}

export const isFiltered = () => Object.entries(place()).some(([name, value]) => name in NO_FILTERS && value);
export const clearFilters = () => go(NO_FILTERS);

/** @param {'pinned' | 'blocked'} name @param {string} label @param {string} picture */
const toggle = (name, label, picture) =>
  button(label, () => go({ [name]: place()[name] ? '' : 'on' }), {
    class: 'chip outlined',
    icon: picture,
    name,
  });

/** @param {'since' | 'until'} name */
function day(name) {
  const input = h('input', { type: 'date', name, min: '1971-01-01', max: '2999-12-31' });
  // A year that is half typed is below the minimum.
  input.addEventListener(
    'change',
    () => input.validity.valid && go({ [name]: input.value }, Boolean(place()[name])),
  );
  return input;
}

export class Filters {
  search = searchBox(t('Search memories and notes', '搜索记忆和笔记'), (q) => {
    const { q: before, category } = place();
    if (q !== before) go({ q, category: q || category !== NOTES ? category : '' }, Boolean(before && q));
  });
  #toggles = [
    toggle('pinned', t('Pinned', '已置顶'), 'star'),
    toggle('blocked', t('Blocked', '已屏蔽'), 'block'),
  ];
  /** @type {HTMLSelectElement} */
  #kind = h(
    'select',
    { 'aria-label': t('Source', '来源'), onchange: () => go({ kind: this.#kind.value }) },
    h('option', { value: '' }, t('Any source', '任何来源')),
    h('option', { value: 'saved' }, t('Saved on request', '主动保存')),
    h('option', { value: 'captured' }, t('From conversations', '自动记录')),
  );
  #days = { since: day('since'), until: day('until') };
  #more = h(
    'div',
    { class: 'more-filters', hidden: true },
    ...this.#toggles,
    this.#kind,
    h(
      'div',
      'days',
      h('label', '', t('From', '从'), this.#days.since),
      h('label', '', t('to', '到'), this.#days.until),
    ),
  );
  #opener = button(t('Filters', '筛选'), () => this.#reveal(Boolean(this.#more.hidden)), {
    icon: 'filter',
    class: 'button tool',
    'aria-expanded': false,
  });
  #chips = h('div', { class: 'chips', role: 'group', 'aria-label': t('Categories', '分类') });
  element = h(
    'div',
    'tools',
    h(
      'div',
      'searching',
      this.search.element,
      this.#opener,
      button(t('Briefing', '简报'), () => go({ pane: 'on', open: '', note: '', conversation: '' }), {
        icon: 'recall',
        class: 'button tool',
      }),
    ),
    this.#more,
    this.#chips,
  );

  /** @param {boolean} isOpen */
  #reveal(isOpen) {
    this.#more.hidden = !isOpen;
    this.#opener.ariaExpanded = String(isOpen);
  }

  show() {
    const { q, kind, pinned, blocked, since, until } = place();
    this.search.show(q);
    for (const control of this.#toggles)
      control.ariaPressed = String(Boolean(control.name === 'pinned' ? pinned : blocked));
    this.#kind.value = kind;
    // Setting a date again would move the caret of someone who is typing it.
    if (this.#days.since.value !== since) this.#days.since.value = since;
    if (this.#days.until.value !== until) this.#days.until.value = until;
    const isNarrowed = Boolean(kind || pinned || blocked || since || until);
    if (isNarrowed && !this.#opener.classList.contains('active')) this.#reveal(true);
    this.#opener.classList.toggle('active', isNarrowed);
  }

  /** @param {Record<string, number>} counts @param {boolean} isAtLeast */
  showCounts(counts, isAtLeast) {
    const { q, category: chosen, conversation } = place();
    /** @param {string} category @param {string} name @param {number} [count] */
    const chip = (category, name, count = 0) => {
      const element = button(name, () => go({ category: category === chosen ? '' : category }), {
        class: count ? 'chip' : 'chip unused',
        'data-category': category || undefined,
        'aria-pressed': category === chosen,
      });
      element.append(h('span', 'count', number(count) + (isAtLeast && count ? '+' : '')));
      return element;
    };
    const leave = button(t('One conversation', '单段对话'), () => go({ conversation: '', pane: '' }), {
      class: 'chip',
      'aria-pressed': true,
    });
    leave.append(icon('close'));
    const total = Object.values(counts).reduce((sum, count) => sum + count, 0);
    redraw(
      this.#chips,
      conversation && leave,
      conversation &&
        button(t('Timeline', '时间线'), () => go({ pane: 'on', open: '', note: '' }), {
          class: 'chip outlined',
        }),
      chip('', t('All', '全部'), total),
      ...Object.entries(CATEGORIES).map(([category, name]) => chip(category, name, counts[category])),
      q && chip(NOTES, t('Notes', '笔记'), counts[NOTES]),
    );
  }
}
