/** Telling the user what happened, and asking before what cannot be undone. */

import { button, emptyState, h, iconButton } from './dom.js';
import { icon } from './icons.js';
import { t } from './words.js';

const SUCCESS_MS = 3500;
export const toasts = h('div', { class: 'toasts', 'aria-live': 'polite' });

/** @param {unknown} error */
const causeOf = (error) => (error instanceof Error ? error.message : String(error));

/** @param {string} text */
export function tell(text) {
  const toast = h('div', { class: 'toast', role: 'status' }, icon('check'), h('span', '', text));
  toasts.replaceChildren(toast);
  setTimeout(() => toast.remove(), SUCCESS_MS + 40 * text.length);
}

/** It stays until it is dismissed, or something succeeds. @param {unknown} error */
export function complain(error) {
  const text = h('span', '', h('strong', '', t('That did not work. ', '操作未完成。')), causeOf(error));
  const dismiss = iconButton('close', t('Dismiss', '关闭提示'), () => toasts.replaceChildren());
  toasts.replaceChildren(h('div', { class: 'toast failure', role: 'alert' }, icon('warning'), text, dismiss));
}

/**
 * Run a change with its control marked busy, and report how it ended.
 * @param {HTMLElement} control
 * @param {() => Promise<string | void>} change gives what to say once it is stored
 * @returns {Promise<boolean>} whether it succeeded
 */
export async function attempt(control, change) {
  // Not `disabled`, which would drop the keyboard's focus.
  if (control.ariaBusy) return false;
  control.ariaBusy = 'true';
  try {
    const done = await change();
    if (done) tell(done);
    return true;
  } catch (error) {
    complain(error);
    return false;
  } finally {
    control.ariaBusy = null;
  }
}

/** In place of content that could not be fetched. @param {unknown} error @param {() => unknown} retry */
export function failureState(error, retry) {
  const cause = h('p', { role: 'alert' }, causeOf(error));
  return emptyState(
    'warning',
    t('This could not be loaded', '加载失败'),
    cause,
    button(t('Try again', '重试'), retry),
  );
}

/**
 * @param {string} question
 * @param {string | HTMLElement} consequence
 * @param {string} action the confirming button's label
 * @param {boolean} [isDestructive]
 * @returns {Promise<boolean>}
 */
export function confirmed(question, consequence, action, isDestructive = true) {
  return ask(question, typeof consequence === 'string' ? h('p', '', consequence) : consequence, (close) => [
    button(t('Cancel', '取消'), () => close(false), { autofocus: true }),
    button(action, () => close(true), { class: isDestructive ? 'button danger solid' : 'button solid' }),
  ]);
}

/** For an outcome that is too long, or too important, to fade away. @param {string} title @param {string[] | HTMLElement} items */
export function inform(title, items) {
  const list = Array.isArray(items) ? h('ul', '', ...items.map((item) => h('li', '', item))) : items;
  void ask(title, list, (close) => [button(t('OK', '知道了'), () => close(true), { autofocus: true })]);
}

/**
 * @param {string} title
 * @param {HTMLElement} body
 * @param {(close: (answer: boolean) => void) => HTMLElement[]} buttons
 * @returns {Promise<boolean>}
 */
function ask(title, body, buttons) {
  const dialog = h('dialog', { 'aria-label': title }, h('h2', '', title), body);
  dialog.append(h('div', 'buttons', ...buttons((answer) => dialog.close(String(answer)))));
  dialog.addEventListener('keydown', (event) => event.stopPropagation());
  document.body.appendChild(dialog).showModal();
  return new Promise((resolve) =>
    dialog.addEventListener('close', () => {
      dialog.remove();
      resolve(dialog.returnValue === 'true');
    }),
  );
}
