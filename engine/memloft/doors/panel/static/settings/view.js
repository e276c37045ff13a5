/** The settings: a section at a time, kept current while it is in sight. */

import { go, place } from '../address.js';
import { button, h, redraw, whenChanged } from '../dom.js';
import { failureState } from '../outcomes.js';
import { takePulse } from '../pulse.js';
import { call } from '../rpc.js';
import { t } from '../words.js';
import { maintenance } from './maintenance.js';
import { notes } from './notes.js';
import { recall } from './recall.js';
import { recording } from './recording.js';
import { safety } from './safety.js';

const POLL_MS = 2000;
const RECORDING = { name: 'recording', icon: 'record', title: t('Recording', '记录'), build: recording };
const SECTIONS = [
  RECORDING,
  { name: 'recall', icon: 'recall', title: t('Recall', '召回'), build: recall },
  { name: 'notes', icon: 'folder', title: t('Notes', '笔记'), build: notes },
  { name: 'safety', icon: 'shield', title: t('Data safety', '数据安全'), build: safety },
  { name: 'maintenance', icon: 'chart', title: t('Maintenance', '维护'), build: maintenance },
];

export class SettingsView {
  #nav = h('nav', { 'aria-label': t('Settings', '设置') });
  #content = h('div', 'content');
  #problems = h('div', 'problems');
  #failure = h('div');
  #showProblems = whenChanged(this.#problems, (/** @type {string[]} */ problems) =>
    problems.map((problem) => h('p', 'callout', problem)),
  );
  /** @type {import('../types.js').Section | null} */
  #section = null;
  #name = '';
  #timer = 0;
  #asked = 0;
  element = h('section', 'settings-view', this.#nav, h('div', 'scroller', this.#failure, this.#content));

  async show() {
    const { name, title, build } = SECTIONS.find(({ name }) => name === place().section) ?? RECORDING;
    if (name !== this.#name) {
      const links = SECTIONS.map((section) =>
        button(section.title, () => go({ section: section.name }), {
          icon: section.icon,
          class: 'tab',
          'aria-current': section.name === name ? 'page' : undefined,
        }),
      );
      redraw(this.#nav, ...links);
      [this.#name, this.#section] = [name, build(() => this.#changed())];
      this.#content.hidden = true; // until its controls show the stored values
      redraw(this.#content, h('h2', '', title), this.#problems, ...this.#section.cards);
    }
    await this.refresh();
  }

  refresh() {
    return Promise.all([this.#section?.refresh?.(), this.#refresh()]);
  }

  hide() {
    [this.#name, this.#section] = ['', null];
  }

  /** A setting may also change a banner. */
  async #changed() {
    await Promise.all([this.#refresh(), takePulse()]);
  }

  async #refresh() {
    clearTimeout(this.#timer);
    if (!this.#section) return;
    const asked = ++this.#asked;
    try {
      /** @type {import('../types.js').State} */
      const state = await call('state');
      if (asked !== this.#asked) return;
      this.#showProblems(state.status.problems);
      this.#section?.update?.(state);
      this.#failure.replaceChildren();
      this.#content.hidden = false;
      this.#pollLater();
    } catch (error) {
      if (asked !== this.#asked) return;
      this.#content.hidden = true;
      redraw(
        this.#failure,
        failureState(error, () => this.#refresh()),
      );
    }
  }

  #pollLater() {
    this.#timer = setTimeout(() => (document.hidden ? this.#pollLater() : this.#refresh()), POLL_MS);
  }
}
