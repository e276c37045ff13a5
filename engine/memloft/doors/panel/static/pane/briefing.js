/** What opens a project's next conversation, the rules that it is made of, and its latest conversations. */

import { go, openConversation, place } from '../address.js';
import { button, entry, focusOn, h, iconButton, pill } from '../dom.js';
import { attempt } from '../outcomes.js';
import { EVERY_PROJECT, NO_PROJECT, projectMover, projectName, projects } from '../projects.js';
import { announceChange } from '../pulse.js';
import { call } from '../rpc.js';
import { counted, number, t } from '../words.js';
import { editor } from './editor.js';
import { head, livePage, memoryQuote, part, quote, when } from './page.js';

/** @import {Overview, PastConversation, Rule, Suggestion} from '../types.js' */

const SUGGESTIONS_AT_FIRST = 3;

/** @param {HTMLElement} control @param {string} method @param {object} params @param {string} done */
const send = (control, method, params, done) =>
  attempt(control, async () => {
    await call(method, params);
    await announceChange();
    return done;
  });

export class BriefingPage {
  #chosen;
  #project;
  #close;
  #page;
  #adding;
  /** The one that is drawn. */
  #tab = '';
  /** @type {{id: string, form: ReturnType<typeof editor>} | null} */
  #editing = null;
  #suggestionsShown = SUGGESTIONS_AT_FIRST;

  /** @param {string} chosen as the address has it @param {() => void} close */
  constructor(chosen, close) {
    const project = chosen || NO_PROJECT;
    this.#chosen = chosen;
    this.#project = project;
    this.#close = close;
    const example =
      project === NO_PROJECT
        ? t('A rule for every project', '对所有项目都有效的规则')
        : t('A rule for this project', '只对本项目有效的规则');
    this.#adding = entry(t('New rule', '新规则'), example, t('Add', '添加'), (text, control) =>
      send(control, 'add_rule', { project, text }, t('Rule added', '已添加规则')),
    );
    const fetch = async () => {
      const [overview, conversations] = await Promise.all([
        call('briefing', { project }),
        call('conversations', { project: chosen }),
      ]);
      return { ...overview, conversations, projects: projects() };
    };
    this.#page = livePage(close, fetch, (data) => this.#draw(data));
    this.element = this.#page.element;
  }

  followAddress() {
    if (this.#tab && this.#tab !== chosenTab()) this.#page.draw();
  }

  refresh() {
    return this.#page.refresh();
  }

  /** @param {Overview & {conversations: PastConversation[]}} overview */
  #draw({ briefing, budget, isOn, rules, suggestions, conversations }) {
    const name = projectName(this.#project);
    const title =
      this.#project === NO_PROJECT
        ? t('What every conversation is told', '每段对话都会得到的内容')
        : t(`What the agent is told in ${name}`, `智能体在 ${name} 中会得到的内容`);
    const room = Math.max(0, briefing.room);
    const off = t(
      'Briefings are turned off, so no conversation is given this now.',
      '开场简报已关闭，目前不会提供给任何对话。',
    );
    const chosen = (this.#tab = chosenTab());
    /** @param {string} pane @param {string} label @param {number} [count] */
    const tab = (pane, label, count) => {
      const element = button(label, () => go({ pane }), {
        class: 'tab',
        'aria-current': pane === chosen ? 'page' : undefined,
      });
      if (count) element.append(h('span', 'count', number(count)));
      return element;
    };
    const meter = h(
      'label',
      'progress room',
      h('progress', { max: budget, value: budget - room }),
      t(`Room for ${number(room)} more characters`, `还能再放 ${number(room)} 个字符`),
    );
    const none = h(
      'p',
      'hint',
      t('Nothing has been kept from a conversation here.', '这里还没有记录过对话。'),
    );
    return [
      head(this.#close, h('h2', '', title)),
      !this.#chosen && projectChips(),
      h(
        'nav',
        'segments',
        tab('on', t('Briefing', '开场简报')),
        tab('rules', t('Rules', '规则'), rules.length),
        tab('conversations', t('Conversations', '对话')),
      ),
      ...(chosen === 'conversations' ? [] : [meter, !isOn && h('p', 'callout', off)]),
      ...(chosen === 'on' ? wordForWord(briefing, suggestions.length) : []),
      ...(chosen === 'rules'
        ? [
            this.#adding.element,
            suggestions.length > 0 && this.#suggestions(suggestions),
            rules.length > 0 &&
              part(
                t('In the order of the briefing', '按简报中的顺序'),
                h('ol', 'rules', ...rules.map((rule) => this.#rule(rule, rules))),
              ),
          ]
        : []),
      chosen === 'conversations' &&
        (conversations.length
          ? part(t('Latest first', '最近的在前'), ...conversations.map(conversation))
          : none),
    ];
  }

  /** @param {Rule} rule @param {Rule[]} rules */
  #rule(rule, rules) {
    const { id } = rule;
    if (this.#editing?.id === id) {
      this.#editing.form.compareWith(rule);
      return h('li', '', this.#editing.form.element);
    }
    const at = rules.indexOf(rule);
    /** @param {string} name @param {string} label @param {(control: HTMLElement) => unknown} act @param {boolean} [isOff] */
    const tool = (name, label, act, isOff) =>
      iconButton(name, label, (control) => isOff || act(control), {
        'data-key': `${name} ${id}`,
        'aria-disabled': isOff,
      });
    /** Only the rules down to the pair are named, so the rest keep their places in other projects. @param {number} upper */
    const swap = (upper) => (/** @type {HTMLElement} */ control) => {
      const ids = [...rules.slice(0, upper), rules[upper + 1], rules[upper]].map((other) => other?.id);
      return send(control, 'reorder_rules', { ids }, t('Order changed', '已调整顺序'));
    };
    const scope = projectMover(
      t('Where it holds', '适用范围'),
      rule.project ?? EVERY_PROJECT,
      (project, control) => send(control, 'move_rule', { id, project }, t('Moved', '已移动')),
    );
    scope.dataset.key = `scope ${id}`;
    const dropped = t(
      'Dropped. Its text stays as a blocked memory.',
      '已取消该规则，原文保留为已屏蔽的记忆。',
    );
    return h(
      'li',
      '',
      h('p', rule.state === 'briefed' ? '' : 'silent', rule.text),
      h(
        'div',
        'meta',
        scope,
        rule.state === 'no-room' && pill('busy', t('No room', '放不下')),
        rule.state === 'blocked' && pill('bad', t('Blocked', '已屏蔽')),
        h(
          'span',
          'small-tools',
          tool('up', t('Move up', '上移'), swap(at - 1), at === 0),
          tool('down', t('Move down', '下移'), swap(at), at === rules.length - 1),
          tool('edit', t('Edit the rule', '编辑规则'), () => this.#edit(rule)),
          tool('close', t('Drop the rule', '取消规则'), (control) =>
            send(control, 'drop_rule', { id }, dropped),
          ),
        ),
      ),
    );
  }

  /** @param {Rule} rule */
  #edit({ id, text }) {
    const form = editor({ id, text }, () => {
      this.#editing = null;
      this.#page.draw();
      focusOn(this.element, `edit ${id}`);
    });
    this.#editing = { id, form };
    this.#page.draw();
    focusOn(this.element, 'text');
  }

  /** @param {Suggestion[]} suggestions */
  #suggestions(suggestions) {
    const sources = {
      agent: t('The agent’s idea', '智能体的建议'),
      saved: t('You saved it', '你保存过'),
      talk: t('You said it', '你说过'),
    };
    const rows = suggestions.slice(0, this.#suggestionsShown).map(({ id, text, source, project }) => {
      /** A double click must not also answer the suggestion that moves up. @param {string} label @param {string} method @param {string} done */
      const answer = (label, method, done) =>
        button(label, (control, event) => event.detail < 2 && send(control, method, { id }, done), {
          class: 'button small',
          'data-key': `${method} ${id}`,
        });
      return h(
        'li',
        '',
        h('p', '', text),
        h(
          'div',
          'meta',
          h('span', 'place', `${sources[source]} · ${project ?? EVERY_PROJECT}`),
          h(
            'span',
            'small-tools',
            answer(t('Accept', '采纳'), 'accept_rule', t('It is now a rule', '已设为规则')),
            answer(
              t('Dismiss', '忽略'),
              'dismiss_rule',
              t('It will not be suggested again', '不会再建议这一条'),
            ),
          ),
        ),
      );
    });
    const more = suggestions.length - rows.length;
    const showAll = () => {
      this.#suggestionsShown = Infinity;
      this.#page.draw();
    };
    return part(
      t('Might be rules', '可能是规则'),
      h('ul', 'rules suggestions', ...rows),
      more > 0 && button(t(`Show ${more} more`, `显示其余 ${more} 条`), showAll, { class: 'link' }),
    );
  }
}

const chosenTab = () => ['rules', 'conversations'].find((tab) => tab === place().pane) ?? 'on';

/** @param {Overview['briefing']} briefing @param {number} suggestions */
function wordForWord({ text, leftOut }, suggestions) {
  const exact = t(
    'This opens the next conversation, word for word. Its headings follow the language of the first prompt.',
    '这就是下一段对话开头得到的原文，其中的标题会使用第一个提问的语言。',
  );
  const empty = t(
    'It is empty: there are no rules or pins here yet.',
    '目前为空：这里还没有规则或置顶的记忆。',
  );
  const waiting = counted(suggestions, 'suggestion for a rule', 'suggestions for rules', '条规则建议');
  return [
    h(
      'p',
      'hint',
      text ? exact : empty,
      ' ',
      suggestions > 0 && button(waiting, () => go({ pane: 'rules' }), { class: 'link' }),
    ),
    text && h('pre', 'briefing', text),
    leftOut.length > 0 &&
      part(t('Left out, for lack of room', '因放不下而未包含'), ...leftOut.map((left) => memoryQuote(left))),
  ];
}

function projectChips() {
  const chips = projects().map(([project, label]) =>
    button(label, () => go({ project }), { class: 'chip outlined', icon: 'folder' }),
  );
  return (
    chips.length > 0 &&
    part(t('Each project adds its own', '各项目另有自己的内容'), h('div', 'tags', ...chips))
  );
}

/** @param {PastConversation} conversation */
const conversation = ({ id, opening, time, turns, project }) =>
  quote(
    opening,
    () => openConversation(id),
    id,
    when(time),
    '·',
    h('span', '', counted(turns, 'turn', 'turns', '轮')),
    project && '·',
    project && h('span', 'place', project),
  );
