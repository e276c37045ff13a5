/** What a row of the list shows, and what stands in for the rows when there are none. */

import { go, place } from '../address.js';
import { badge, button, emptyState, h, marked, pathOf } from '../dom.js';
import { icon } from '../icons.js';
import { ago, counted, moment, t } from '../words.js';
import { NOTES, clearFilters, isFiltered } from './filters.js';

/** @import {Hit, ListedMemory} from '../types.js' */

/** @param {number} notes how many files are indexed */
export function nothingListed(notes) {
  if (isFiltered() || place().project) {
    const advice = t(
      'Try other words, fewer filters or another project.',
      '试试换个说法、减少筛选条件，或换一个项目。',
    );
    const clear = isFiltered() && button(t('Clear the filters', '清除筛选'), clearFilters);
    return emptyState('search', t('Nothing matches', '没有找到'), h('p', '', advice), clear);
  }
  const advice = t(
    'Tell your agent “remember that…”, or just talk to it. What matters is kept here, encrypted on this machine.',
    '对智能体说“记住……”，或者照常聊天。重要的内容会加密保存在本机，并显示在这里。',
  );
  const indexed = counted(notes, 'note is', 'notes are', '篇笔记');
  const buttons = h(
    'div',
    'buttons',
    !notes &&
      button(t('Add a folder of notes', '添加笔记文件夹'), () => go({ view: 'settings', section: 'notes' }), {
        icon: 'folder',
      }),
    button(t('Import memories', '导入记忆'), () => go({ view: 'settings', section: 'safety' })),
  );
  return emptyState(
    'graph',
    t('No memories yet', '还没有记忆'),
    h('p', '', advice),
    notes > 0 &&
      h('p', '', t(`${indexed} indexed. Search above to find them.`, `已索引 ${indexed}，可在上方搜索。`)),
    buttons,
  );
}

/** @param {ListedMemory} memory */
export function memoryRow(memory) {
  /** @param {string} name @param {string} title */
  const flag = (name, title) => h('span', { class: `flag ${name}`, role: 'img', title }, icon(name));
  const isSilent = memory.blocked || memory.muted;
  return [
    h(
      'div',
      'meta',
      badge(memory.category),
      memory.project && h('span', 'place', memory.project),
      memory.rule && h('span', 'pill', t('Rule', '规则')),
      memory.pinned && flag('star', t('Pinned', '已置顶')),
      isSilent && flag('block', t('Not recalled automatically', '不会自动召回')),
      h('time', { datetime: memory.time, title: moment(memory.time) }, ago(memory.time)),
    ),
    h('p', isSilent ? 'summary silent' : 'summary', ...marked(memory.summary, memory.highlights)),
  ];
}

/** @param {Hit} note */
export function noteRow(note) {
  const kind = h('span', { class: 'badge', 'data-category': NOTES }, t('Note', '笔记'));
  const path = pathOf(`${note.path}:${note.line}`);
  // Begin near the first match, which may lie beyond what two lines hold.
  const cut = Math.max(0, (note.highlights?.[0]?.[0] ?? 0) - 40);
  const spans = note.highlights?.map(
    ([start, end]) => /** @type {[number, number]} */ ([start - cut, end - cut]),
  );
  const text = marked([...note.text].slice(cut).join(''), spans);
  return [h('div', 'meta', kind, path), h('p', 'summary', cut > 0 && '…', ...text)];
}
