/** The memories that are ticked, and the bar that acts on them all. */

import { button, h, iconButton, redraw } from '../dom.js';
import { forgetMemories } from '../forgetting.js';
import { attempt } from '../outcomes.js';
import { projectMover } from '../projects.js';
import { announceChange } from '../pulse.js';
import { job } from '../rpc.js';
import { memories, number, t } from '../words.js';
import { wanted } from './filters.js';

// As many as the engine forgets at once.
const MOST = 1000;

export class Selection {
  /** @type {Set<string>} */
  ids = new Set();
  element = h('div', { class: 'bulk', role: 'toolbar', 'aria-label': t('Selected memories', '所选记忆') });
  #owner;

  /**
   * @param {object} owner
   * @param {() => string[]} owner.listed
   * @param {() => void} owner.onChange
   * @param {(gone: string[]) => void} owner.onEnd the bar has gone, and the focus with it
   */
  constructor(owner) {
    this.#owner = owner;
  }

  /** @param {Iterable<string>} ids */
  set(ids) {
    this.ids = new Set([...ids].slice(0, MOST));
    redraw(this.element, ...(this.ids.size ? this.#bar() : []));
    this.#owner.onChange();
  }

  /** @param {string[]} ids @param {boolean} on */
  tick(ids, on) {
    this.set(on ? [...this.ids, ...ids] : [...this.ids].filter((id) => !ids.includes(id)));
  }

  /** @param {HTMLElement} control */
  all(control) {
    return attempt(control, async () => {
      // Beyond those that are listed, a search has only ever weaker matches, which nobody means to select.
      this.set(wanted().query ? this.#owner.listed() : await job('matches', { wanted: wanted() }));
      return this.ids.size < MOST
        ? ''
        : t(`The first ${number(MOST)} are selected`, `已选中前 ${number(MOST)} 条`);
    });
  }

  /** @param {HTMLElement} control @param {string[]} [ids] */
  delete(control, ids = [...this.ids]) {
    return forgetMemories(control, ids, (gone) => this.#end(gone));
  }

  /** @param {string[]} [gone] */
  #end(gone = []) {
    this.set([]);
    this.#owner.onEnd(gone);
  }

  #bar() {
    const [ids, many] = [[...this.ids], memories(this.ids.size)];
    /** @param {HTMLElement} control @param {string} method @param {object} params @param {string} done */
    const change = (control, method, params, done) =>
      attempt(control, async () => {
        await job(method, { ids, ...params });
        this.#end();
        await announceChange();
        return done;
      });
    /** @param {string} label @param {boolean} on @param {string} done */
    const blocking = (label, on, done) =>
      button(label, (control) => change(control, 'block_many', { on }, done), { class: 'button small' });
    const moving = t('Move to…', '移动到…');
    return [
      iconButton('close', t('Select none', '取消选择'), () => this.#end()),
      h('strong', { role: 'status' }, t(`${number(ids.length)} selected`, `已选 ${number(ids.length)} 条`)),
      button(t('Select all', '全选'), (control) => this.all(control), { class: 'link' }),
      h(
        'div',
        'buttons',
        blocking(t('Block', '屏蔽'), true, t(`Blocked ${many}`, `已屏蔽 ${many}`)),
        blocking(t('Unblock', '取消屏蔽'), false, t(`Unblocked ${many}`, `已取消屏蔽 ${many}`)),
        projectMover(moving, moving, (project, control) =>
          change(control, 'move_many', { project }, t(`Moved ${many}`, `已移动 ${many}`)),
        ),
        button(t('Delete', '删除'), (control) => this.delete(control), { class: 'button small danger' }),
      ),
    ];
  }
}
