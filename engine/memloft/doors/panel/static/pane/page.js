/** What the pane's pages are made of. */

import { openMemory } from '../address.js';
import { button, h, iconButton, redraw } from '../dom.js';
import { failureState } from '../outcomes.js';
import { Refusal } from '../rpc.js';
import { ago, moment, t } from '../words.js';

/** @import {Child} from '../types.js' */

/** @param {() => void} close @param {...Child} children */
export const head = (close, ...children) =>
  h(
    'header',
    '',
    ...children,
    iconButton('close', t('Close', '关闭'), close, { class: 'icon-button closer' }),
  );

/** @param {string} title @param {...Child} children */
export const part = (title, ...children) => h('section', '', h('h3', '', title), ...children);

/** @param {string} time */
export const when = (time) => h('time', { datetime: time, title: moment(time) }, ago(time));

/** @param {string} text @param {() => unknown} onPress @param {string} key @param {...Child} below */
export function quote(text, onPress, key, ...below) {
  const element = button('', onPress, { class: 'quote', 'data-key': key });
  element.append(h('span', 'summary', text));
  if (below.length) element.append(h('span', 'meta', ...below));
  return element;
}

/** @param {{id: string, text: string}} memory @param {...Child} below */
export const memoryQuote = ({ id, text }, ...below) => quote(text, () => openMemory(id), id, ...below);

/**
 * A page that is drawn again only when its data has changed, so that a click or a selection is not lost.
 * @template Data
 * @param {() => void} close
 * @param {() => Promise<Data>} fetch
 * @param {(data: Data) => Child[]} draw
 * @param {() => boolean} [mustStay] while it holds something that the user typed
 */
export function livePage(close, fetch, draw, mustStay = () => false) {
  const element = h('div', 'page');
  let [shown, asked] = ['', 0];
  /** @type {Data} */
  let data;

  /** @param {Child[]} children */
  function fill(children) {
    const hadFocus = element.contains(document.activeElement);
    redraw(element, ...children);
    if (hadFocus && !element.contains(document.activeElement)) element.parentElement?.focus();
  }

  async function refresh() {
    const mine = ++asked;
    try {
      const fetched = await fetch();
      if (mine < asked && shown) return;
      if (JSON.stringify(fetched) === shown) return;
      [data, shown] = [fetched, JSON.stringify(fetched)];
      fill(draw(data));
    } catch (error) {
      if (shown && (mine < asked || mustStay() || !(error instanceof Refusal))) return;
      shown = '';
      fill([head(close), failureState(error, refresh)]);
    }
  }

  return { element, refresh, draw: () => fill(draw(data)) };
}
