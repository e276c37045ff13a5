/** One memory or note in full, with what can be done to it. It shows only what the engine has stored. */

import { button, emptyState, focusOn, h, iconButton, marked, redraw } from './dom.js';
import { attempt, confirmed, failureState, inform } from './outcomes.js';
import { call, job } from './rpc.js';
import { announceChange } from './surroundings.js';
import { CATEGORIES, categoryName, counted, moment, percent, t } from './words.js';

/** @import {Child, Hit, Memory} from './types.js' */

const MASK = '[redacted]';

export class Detail {
  element = h('aside', { class: 'detail', tabindex: -1, 'aria-label': t('Details', '详情') });
  /** @type {string | null} The memory that is open, or being fetched. */
  #id = null;
  #isEditing = false;
  /** @type {Map<string, {text: string, tags: string}>} Edits that were neither saved nor cancelled, by memory. */
  #drafts = new Map();
  #owner;

  /**
   * @param {object} owner
   * @param {(id: string, memory: Memory | null) => unknown} owner.onChange null when it was deleted
   * @param {() => unknown} owner.onClose
   * @param {(id: string) => Child} [owner.footer]
   */
  constructor(owner) {
    this.#owner = owner;
    this.element.addEventListener('keydown', (event) => this.closeOnEscape(event));
    this.clear();
  }

  /** Whether it has room of its own, rather than covering the other. @param {HTMLElement} other */
  isBeside(other) {
    return this.element.getBoundingClientRect().left >= other.getBoundingClientRect().right - 1;
  }

  /** @param {string} id */
  async open(id) {
    this.#id = id;
    try {
      const memory = await call('show', { id });
      if (this.#id !== id) return;
      if (this.#drafts.has(memory.id)) this.#edit(memory);
      else this.#draw(memory);
    } catch (error) {
      const failure = failureState(error, () => this.open(id));
      if (this.#id === id) this.#fill(this.#head(), failure);
    }
  }

  /** It may have been changed or deleted elsewhere. */
  async refresh() {
    const id = this.#id;
    if (!id || this.#isEditing) return;
    const memory = await call('show', { id }).catch(() => null);
    if (this.#id !== id || this.#isEditing) return;
    if (memory) this.#draw(memory);
    else this.clear();
  }

  /** @param {Hit} note */
  openNote(note) {
    this.#id = null;
    const place = `${note.path}:${note.line}`;
    const copy = button(t('Copy the path', '复制路径'), (control) =>
      attempt(control, () => navigator.clipboard.writeText(place).then(() => t('Copied', '已复制'))),
    );
    this.#fill(
      this.#head(h('span', { class: 'badge', 'data-category': 'notes' }, t('Note', '笔记'))),
      note.heading && h('h2', '', note.heading),
      h('p', 'text', ...marked(note.text, note.highlights)),
      h('code', '', place),
      h('div', 'buttons', copy),
      h('p', 'hint', t('To change a note, edit its file.', '如需修改笔记，请直接编辑原文件。')),
    );
  }

  clear() {
    [this.#id, this.#isEditing] = [null, false];
    this.element.classList.remove('open');
    const advice = t('↑ ↓ move · Enter opens · / searches', '↑ ↓ 移动 · Enter 打开 · / 搜索');
    redraw(this.element, emptyState('list', t('Choose a memory', '选择一条记忆'), h('p', '', advice)));
  }

  /** @param {KeyboardEvent} event */
  closeOnEscape(event) {
    if (event.key !== 'Escape' || event.isComposing || !this.element.classList.contains('open')) return;
    event.stopPropagation();
    this.#close();
  }

  #close() {
    this.clear();
    this.#owner.onClose();
  }

  /** @param {...Child} children */
  #fill(...children) {
    const hadFocus = this.element.contains(document.activeElement);
    this.#isEditing = false;
    this.element.classList.add('open');
    redraw(this.element, ...children);
    if (hadFocus && !this.element.contains(document.activeElement)) this.element.focus();
  }

  /** @param {...Child} children */
  #head(...children) {
    const close = iconButton('close', t('Close', '关闭'), () => this.#close());
    return h('header', '', ...children, close);
  }

  /**
   * @param {HTMLElement} control
   * @param {Memory} memory
   * @param {string} method
   * @param {object} params
   * @param {string | ((stored: Memory) => string)} done
   */
  #change(control, memory, method, params, done) {
    return attempt(control, async () => {
      const stored = await call(method, { id: memory.id, ...params });
      if (this.#id === memory.id) this.#draw(stored);
      this.#owner.onChange(memory.id, stored);
      announceChange();
      return typeof done === 'string' ? done : done(stored);
    });
  }

  /** @param {Memory} memory */
  #draw(memory) {
    this.#id = memory.id;
    const muted = t(
      'Marked not useful three times running, so it is no longer recalled. “Useful” brings it back.',
      '已连续三次标记为没用，不再自动召回。点“有用”即可恢复。',
    );
    const blocked = t(
      'Blocked: found by searching, never recalled automatically.',
      '已屏蔽：仍可搜索到，但不会自动召回。',
    );
    this.#fill(
      this.#head(...this.#category(memory)),
      h('p', 'text', memory.text),
      memory.tags.length > 0 && h('div', 'tags', ...memory.tags.map((tag) => h('span', 'tag', `#${tag}`))),
      this.#actions(memory),
      (memory.blocked || memory.muted) && h('p', 'callout', memory.blocked ? blocked : muted),
      facts(memory),
      this.#history(memory),
      this.#owner.footer?.(memory.id),
    );
  }

  /** @param {Memory} memory */
  #category(memory) {
    const options = Object.entries(CATEGORIES).map(([value, name]) =>
      h('option', { value, selected: value === memory.category }, name),
    );
    const select = h(
      'select',
      { 'aria-label': t('Category', '分类'), 'data-key': 'category', 'data-category': memory.category },
      ...options,
      h('option', { value: 'auto' }, t('Automatic', '自动判断')),
    );
    /** @param {HTMLElement} control @param {string} category */
    const move = (control, category) =>
      this.#change(control, memory, 'edit', { category }, t('Category changed', '已更改分类'));
    select.addEventListener('change', async () => {
      if (!(await move(select, select.value))) select.value = memory.category;
    });
    const others = Object.entries(memory.runnersUp).map(([category, share]) =>
      button(`${categoryName(category)} ${percent(share)}`, (control) => move(control, category), {
        class: 'chip',
        'data-category': category,
      }),
    );
    const title = t('Other likely categories', '其他可能的分类');
    return [
      select,
      h(
        'span',
        'confidence',
        t(`${percent(memory.confidence)} sure`, `置信度 ${percent(memory.confidence)}`),
      ),
      others.length > 0 &&
        h('details', 'runners-up', h('summary', { title }, `+${others.length}`), h('div', '', ...others)),
    ];
  }

  /** @param {Memory} memory */
  #actions(memory) {
    /** @param {string} name @param {string} label @param {(control: HTMLElement) => unknown} act @param {boolean} [on] */
    const action = (name, label, act, on) =>
      button(label, act, { icon: name, class: `action ${name}`, 'data-key': name, 'aria-pressed': on });
    /** @param {string} method @param {object} params @param {string} done */
    const send = (method, params, done) => (/** @type {HTMLElement} */ control) =>
      this.#change(control, memory, method, params, done);
    const pinned = memory.pinned ? t('Unpinned', '已取消置顶') : t('Pinned', '已置顶');
    const blocked = memory.blocked ? t('Unblocked', '已取消屏蔽') : t('Blocked', '已屏蔽');
    const [useful, useless] = [t('Marked useful', '已标记为有用'), t('Marked not useful', '已标记为没用')];
    return h(
      'div',
      'actions',
      action('edit', t('Edit', '编辑'), () => {
        this.#edit(memory);
        focusOn(this.element, 'text');
      }),
      action('star', t('Pin', '置顶'), send('pin', { on: !memory.pinned }, pinned), memory.pinned),
      action('block', t('Block', '屏蔽'), send('block', { on: !memory.blocked }, blocked), memory.blocked),
      action('useful', t('Useful', '有用'), send('feedback', { verdict: 'useful' }, useful)),
      action('useless', t('Not useful', '没用'), send('feedback', { verdict: 'useless' }, useless)),
      action('delete', t('Delete', '删除'), (control) => this.#delete(control, memory)),
    );
  }

  /** @param {Memory} memory */
  #edit(memory) {
    const draft = this.#drafts.get(memory.id);
    const start = draft ?? { text: memory.text, tags: memory.tags.join(', ') };
    const text = h('textarea', { rows: 8, required: true, 'data-key': 'text' }, start.text);
    const tags = h('input', { value: start.tags, placeholder: t('Comma-separated', '用逗号分隔') });
    const save = h('button', 'button solid', t('Save', '保存'));
    const cancel = () => {
      this.#drafts.delete(memory.id);
      this.#draw(memory);
      focusOn(this.element, 'edit');
    };
    const form = h(
      'form',
      'editor',
      draft && h('p', 'callout', t('This edit has not been saved yet.', '这次修改尚未保存。')),
      h('label', '', h('span', '', t('Text', '内容')), text),
      h('label', '', h('span', '', t('Tags', '标签')), tags),
      h('div', 'buttons', save, button(t('Cancel', '取消'), cancel)),
      h('p', 'hint', t('The old text stays in the history.', '原内容会保留在历史版本中。')),
    );
    form.addEventListener('input', () => this.#drafts.set(memory.id, { text: text.value, tags: tags.value }));
    form.addEventListener('submit', async (event) => {
      event.preventDefault();
      const edit = { text: text.value, tags: [tags.value] };
      const done = (/** @type {Memory} */ stored) =>
        stored.text.split(MASK).length > edit.text.split(MASK).length
          ? t('Saved, without what looks like a secret', '已保存，疑似密码或密钥的部分已隐去')
          : t('Saved', '已保存');
      if (await this.#change(save, memory, 'edit', edit, done)) this.#drafts.delete(memory.id);
    });
    form.addEventListener('keydown', (event) => {
      if (event.key === 'Enter' && (event.ctrlKey || event.metaKey)) form.requestSubmit();
      if (event.key !== 'Escape') return;
      event.stopPropagation();
      if (!event.isComposing) cancel();
    });
    this.#fill(this.#head(h('h2', '', t('Edit the memory', '编辑记忆'))), form);
    this.#isEditing = true;
  }

  /** @param {HTMLElement} control @param {Memory} memory */
  async #delete(control, memory) {
    const consequence = t(
      'It goes with its history and captured copies, from backups too. This cannot be undone.',
      '它的历史版本和自动记录的副本会一并删除，备份中的也不例外。此操作无法撤销。',
    );
    if (!(await confirmed(t('Delete this memory?', '删除这条记忆？'), consequence, t('Delete', '删除'))))
      return;
    await attempt(control, async () => {
      const forgot = await job('forget', { id: memory.id });
      if (this.#id === memory.id) this.#close();
      this.#owner.onChange(memory.id, null);
      announceChange();
      mentionLeftovers(forgot);
      return t('Deleted', '已删除');
    });
  }

  /** @param {Memory} memory */
  #history(memory) {
    const done = t('That version is current again', '已恢复到该版本');
    const versions = memory.history.map(({ id, text, time }) => {
      const revert = button(
        t('Bring back', '恢复此版本'),
        (control) => this.#change(control, memory, 'revert', { id }, done),
        {
          class: 'link',
        },
      );
      return h('li', '', h('div', 'meta', h('time', '', moment(time)), revert), h('p', '', text));
    });
    return (
      versions.length > 0 &&
      h('section', '', h('h3', '', t('History', '历史版本')), h('ol', 'history', ...versions))
    );
  }
}

/** @param {Memory} memory */
function facts(memory) {
  /** @param {number} count */
  const times = (count) => counted(count, 'time', 'times', '次');
  const { useful, useless } = memory;
  const source =
    memory.kind === 'saved'
      ? t('Saved on request', '主动保存')
      : t('Kept from a conversation', '对话中自动记录');
  const rows = [
    [t('Time', '时间'), moment(memory.time)],
    [t('Source', '来源'), source],
    [t('Agent', '智能体'), memory.agent ?? ''],
    [t('Project', '项目'), memory.project ?? t('None', '无')],
    [t('Recalled', '召回'), times(memory.recalls)],
    [t('Said again', '重复提及'), memory.merges ? times(memory.merges) : ''],
    [
      t('Feedback', '反馈'),
      useful + useless ? t(`${useful} useful, ${useless} not`, `有用 ${useful}，没用 ${useless}`) : '',
    ],
    [t('Category cues', '分类依据'), memory.categoryReasons.join(t('; ', '、'))],
    [t('Id', '编号'), `#${memory.id}`],
  ];
  return h(
    'dl',
    'facts',
    ...rows.flatMap(([name, value]) => (value ? [h('dt', '', name), h('dd', '', value)] : [])),
  );
}

/** @param {import('./types.js').Forgot} forgot */
function mentionLeftovers({ stillSaid, notReached }) {
  const items = [
    ...stillSaid.map(({ text, path, line }) => (path ? `${path}:${line} — ${text}` : text)),
    ...notReached.map(({ path, reason }) => `${path} — ${reason}`),
  ];
  if (items.length)
    inform(t('Deleted, but these may still say the same', '已删除，但以下位置可能仍有相同内容'), items);
}
