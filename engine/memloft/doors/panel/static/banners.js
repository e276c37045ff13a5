/** What the user should know in every view: a pause, an unsaved key, and a model's download. */

import { go } from './address.js';
import { button, h, whenChanged } from './dom.js';
import { icon } from './icons.js';
import { attempt, tell } from './outcomes.js';
import { takePulse } from './pulse.js';
import { call } from './rpc.js';
import { size, t } from './words.js';

/** @import {Child, Pulse, Report} from './types.js' */

/** @param {string} tone @param {string} name of an icon @param {Child} text @param {...Child} rest */
const banner = (tone, name, text, ...rest) =>
  h('div', `banner ${tone}`, icon(name), h('p', '', text), ...rest);

/** @param {string} label @param {string} method @param {object} [params] */
const sending = (label, method, params) =>
  button(label, (control) => attempt(control, () => call(method, params).then(takePulse)), { class: 'link' });

export class Banners {
  element = h('div', { class: 'banners', role: 'region', 'aria-label': t('Notices', '提醒') });
  #task = h('span');
  #progress = h('progress', { 'aria-label': t('Download', '下载') });
  /** @type {Report | null} */
  #last = null;
  #draw = whenChanged(
    this.element,
    (/** @type {{capture: boolean, keyIsUnsaved: boolean, state?: string, failure?: string}} */ now) => [
      !now.capture &&
        banner(
          'paused',
          'pause',
          t(
            'Recording is paused: nothing new is kept from conversations.',
            '记录已暂停：不再保存对话中的新内容。',
          ),
          button(t('Change', '更改'), () => go({ view: 'settings', section: 'recording' }), {
            class: 'link',
          }),
        ),
      now.keyIsUnsaved &&
        banner(
          'key',
          'key',
          t('Without its key, this store is lost for good.', '密钥一旦丢失，记忆将无法找回。'),
          button(t('Save the key', '保存密钥'), () => go({ view: 'settings', section: 'safety' }), {
            class: 'link',
          }),
        ),
      now.state === 'failed'
        ? banner(
            'work failed',
            'warning',
            h('span', { role: 'alert' }, t('The model was not installed. ', '模型未能安装。'), now.failure),
            sending(t('Dismiss', '知道了'), 'cancel_model'),
          )
        : now.state &&
          banner(
            'work',
            'recall',
            this.#task,
            this.#progress,
            now.state === 'running' && sending(t('Cancel', '取消'), 'cancel_model'),
          ),
    ],
  );

  /** @param {Pulse} pulse */
  show({ capture, keyIsUnsaved, modelChange: work }) {
    if (!work && this.#last?.state === 'running') tell(t('The model is ready', '模型已就绪'));
    if (!work && this.#last?.state === 'cancelling') tell(t('Cancelled', '已取消'));
    this.#last = work;
    this.#draw({
      capture,
      keyIsUnsaved,
      state: work?.state,
      failure: work?.state === 'failed' ? work.text : '',
    });
    if (!work) return;
    const amount = work.total ? ` · ${size(work.done)} / ${size(work.total)}` : '';
    this.#task.textContent = work.state === 'cancelling' ? t('Cancelling…', '正在取消…') : work.text + amount;
    if (work.total) this.#progress.value = work.done / work.total;
    else this.#progress.removeAttribute('value');
  }
}
