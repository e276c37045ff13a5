/** One memory in full, with what can be done to it. It shows only what the engine has stored. */

import { go, openConversation, place } from '../address.js';
import { button, choice, focusOn, h } from '../dom.js';
import { forgetMemories } from '../forgetting.js';
import { attempt } from '../outcomes.js';
import { EVERY_PROJECT, projectMover } from '../projects.js';
import { announceChange } from '../pulse.js';
import { call } from '../rpc.js';
import { CATEGORIES, categoryName, counted, moment, percent, t } from '../words.js';
import { editor, hasDraft } from './editor.js';
import { head, livePage, memoryQuote, part, when } from './page.js';

/** @import {Child, Memory, Passage} from '../types.js' */

const MOST_ORIGINS = 8;

export class MemoryPage {
  #id;
  #close;
  #footer;
  #page;
  /** @type {ReturnType<typeof editor> | null} */
  #editor = null;
  /** One look at a memory gives one verdict, however often its button is pressed. */
  #verdict = '';

  /** @param {string} id @param {() => void} close @param {() => Child} [footer] */
  constructor(id, close, footer) {
    this.#id = id;
    this.#close = close;
    this.#footer = footer;
    this.#page = livePage(
      close,
      () => /** @type {Promise<Passage>} */ (call('show', { id })),
      (passage) => this.#draw(passage),
      () => Boolean(this.#editor),
    );
    this.element = this.#page.element;
  }

  refresh() {
    return this.#page.refresh();
  }

  /** Its footer has changed. */
  redraw() {
    if (this.element.querySelector('.facts')) this.#page.draw();
  }

  /**
   * @param {HTMLElement} control
   * @param {string} method
   * @param {object} params
   * @param {string} done
   */
  #change(control, method, params, done) {
    return attempt(control, async () => {
      const { id, leftOut } = await call(method, { id: this.#id, ...params });
      this.#follow(id);
      await announceChange();
      const crowded = t(
        '. The briefing is full, and leaves something out.',
        '。开场简报已满，有内容放不下。',
      );
      return leftOut?.length ? done + crowded : done;
    });
  }

  /** Bringing a version back, or making a rule of a turn, leads to another id. @param {string} id */
  #follow(id) {
    if (id !== this.#id && place().open === this.#id) go({ open: id }, true);
  }

  /** @param {Passage} passage */
  #draw({ memory, current, before, after }) {
    if (!this.#editor && hasDraft(memory.id)) this.#beginEdit(memory);
    if (this.#editor) {
      this.#editor.compareWith(current);
      return [head(this.#close, h('h2', '', t('Edit the memory', '编辑记忆'))), this.#editor.element];
    }
    if (memory.replacedBy) return this.#replaced(memory, current);
    const muted = t(
      'Marked not useful three times running, so it is no longer recalled. “Useful” brings it back.',
      '已连续三次标记为没用，不再自动召回。点“有用”即可恢复。',
    );
    const blocked = t(
      'Blocked: found by searching, never recalled automatically.',
      '已屏蔽：仍可搜索到，但不会自动召回。',
    );
    return [
      head(this.#close, ...this.#category(memory)),
      h('p', 'text', memory.text),
      memory.tags.length > 0 && h('div', 'tags', ...memory.tags.map((tag) => h('span', 'tag', `#${tag}`))),
      this.#actions(memory),
      (memory.blocked || memory.muted) && h('p', 'callout', memory.blocked ? blocked : muted),
      memory.amendedBy.length > 0 &&
        part(
          t('Said later, and may amend it', '后来说过的话，可能修正了它'),
          ...memory.amendedBy.map((later) => memoryQuote(later, when(later.time))),
        ),
      this.#facts(memory),
      this.#footer?.(),
      origins(memory),
      before.length + after.length > 0 &&
        part(
          t('The turns around it', '前后的对话'),
          ...before.map(({ id, gist }) => memoryQuote({ id, text: gist })),
          h('p', 'here', t('This memory', '这条记忆')),
          ...after.map(({ id, gist }) => memoryQuote({ id, text: gist })),
        ),
      this.#history(memory),
    ];
  }

  /** @param {Memory} memory @param {Memory} current */
  #replaced(memory, current) {
    return [
      head(this.#close, h('h2', '', t('An earlier version', '历史版本'))),
      h('p', 'text silent', memory.text),
      h('p', 'callout', t('It has been replaced, and is no longer recalled.', '它已被替换，不会再被召回。')),
      part(t('What holds now', '现在的内容'), memoryQuote(current, when(current.time))),
      h('div', 'buttons', this.#bringBack(memory.id, 'button')),
    ];
  }

  /** @param {Memory} memory */
  #category(memory) {
    /** @param {string} category @param {HTMLElement} control */
    const move = (category, control) =>
      this.#change(control, 'edit', { category }, t('Category changed', '已更改分类'));
    const choices = [...Object.entries(CATEGORIES), ['auto', t('Automatic', '自动判断')]];
    const select = choice(t('Category', '分类'), choices, memory.category, move);
    select.dataset.category = memory.category;
    const others = Object.entries(memory.runnersUp).map(([category, share]) =>
      button(`${categoryName(category)} ${percent(share)}`, (control) => move(category, control), {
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
  #actions({ id, pinned, blocked, ...memory }) {
    /** @param {string} name @param {string} label @param {(control: HTMLElement) => unknown} act @param {boolean} [on] */
    const action = (name, label, act, on) =>
      button(label, (control, event) => event.detail < 2 && act(control), {
        icon: name,
        class: `action ${name}`,
        'data-key': name,
        'aria-pressed': on,
      });
    /** @param {string} verdict @param {string} label @param {string} done */
    const feedback = (verdict, label, done) => {
      const give = async (/** @type {HTMLElement} */ control) => {
        const earlier = this.#verdict;
        if (verdict === earlier) return;
        this.#verdict = verdict;
        if (!(await this.#change(control, 'feedback', { verdict }, done))) this.#verdict = earlier;
      };
      return action(verdict, label, give, verdict === this.#verdict);
    };
    const pin = pinned ? t('Unpinned', '已取消置顶') : t('Pinned', '已置顶');
    const block = blocked ? t('Unblocked', '已取消屏蔽') : t('Blocked', '已屏蔽');
    return h(
      'div',
      'actions',
      action('edit', t('Edit', '编辑'), () => {
        this.#beginEdit({ id, text: memory.text, tags: memory.tags });
        this.#page.draw();
        focusOn(this.element, 'text');
      }),
      action(
        'star',
        t('Pin', '置顶'),
        (control) => this.#change(control, 'pin', { on: !pinned }, pin),
        pinned,
      ),
      action(
        'block',
        t('Block', '屏蔽'),
        (control) => this.#change(control, 'block', { on: !blocked }, block),
        blocked,
      ),
      feedback('useful', t('Useful', '有用'), t('Marked useful', '已标记为有用')),
      feedback('useless', t('Not useful', '没用'), t('Marked not useful', '已标记为没用')),
      action('delete', t('Delete', '删除'), (control) =>
        forgetMemories(control, [id], () => place().open === this.#id && this.#close()),
      ),
    );
  }

  /** @param {import('./editor.js').Edited} memory */
  #beginEdit(memory) {
    this.#editor = editor(memory, (saved) => {
      this.#editor = null;
      this.#page.draw();
      focusOn(this.element, 'edit');
      if (saved) this.#follow(saved);
    });
  }

  /** @param {Memory} memory */
  #facts(memory) {
    /** @param {number} count */
    const times = (count) => counted(count, 'time', 'times', '次');
    const { useful, useless } = memory;
    const source =
      memory.kind === 'saved'
        ? t('Saved on request', '主动保存')
        : t('Kept from a conversation', '对话中自动记录');
    const project = projectMover(t('Project', '项目'), memory.project ?? EVERY_PROJECT, (key, control) =>
      this.#change(control, 'edit', { project: key }, t('Moved', '已移动')),
    );
    const makeRule = button(
      t('Make it a rule', '设为规则'),
      (control) => this.#change(control, 'accept_rule', {}, t('It is now a rule', '已设为规则')),
      { class: 'link' },
    );
    /** @type {[string, Child][]} */
    const rows = [
      [t('Time', '时间'), moment(memory.time)],
      [t('Source', '来源'), source],
      [t('Agent', '智能体'), memory.agent],
      [t('Project', '项目'), project],
      [
        t('Rule', '规则'),
        memory.rule === 'standing' ? t('Yes: it opens conversations', '是，会出现在对话开头') : makeRule,
      ],
      [t('Recalled', '召回'), times(memory.recalls)],
      [t('Said again', '重复提及'), memory.merges > 0 && times(memory.merges)],
      [
        t('Feedback', '反馈'),
        useful + useless > 0 && t(`${useful} useful, ${useless} not`, `有用 ${useful}，没用 ${useless}`),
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

  /** @param {string} id @param {string} look */
  #bringBack(id, look) {
    const done = t('That version is current again', '已恢复到该版本');
    return button(t('Bring back', '恢复此版本'), (control) => this.#change(control, 'revert', { id }, done), {
      class: look,
    });
  }

  /** @param {Memory} memory */
  #history({ history }) {
    const versions = history.map(({ id, text, time }) =>
      h(
        'li',
        '',
        h('div', 'meta', h('time', '', moment(time)), this.#bringBack(id, 'link')),
        h('p', '', text),
      ),
    );
    return versions.length > 0 && part(t('History', '历史版本'), h('ol', 'history', ...versions));
  }
}

/** @param {Memory} memory */
function origins(memory) {
  const rows = memory.origins.slice(0, MOST_ORIGINS).map(({ session, project, time }) =>
    h(
      'div',
      'meta',
      h('time', '', moment(time)),
      project && h('span', 'place', project),
      session
        ? button(t('Read the conversation', '查看对话'), () => openConversation(session), {
            class: 'link',
            'data-key': session,
          })
        : h('span', '', t('outside any conversation', '不在对话中')),
    ),
  );
  const more = memory.origins.length - rows.length;
  return part(
    t('Where it was said', '出处'),
    ...rows,
    more > 0 && h('p', 'hint', t(`and ${more} more`, `另有 ${more} 处`)),
  );
}
