/** What the sections of the settings are made of. */

import { h, redraw } from '../dom.js';
import { attempt, failureState } from '../outcomes.js';
import { call } from '../rpc.js';
import { t } from '../words.js';

/** @import {Child, Settings} from '../types.js' */
/** @typedef {() => Promise<void>} Refresh */

const OVERRULED = t(
  'Set in the plugin’s configuration, so it cannot be changed here.',
  '已在插件配置中指定，无法在此更改。',
);

/** @param {string} title @param {string} description @param {...Child} children */
export function card(title, description, ...children) {
  return h(
    'section',
    'card',
    title && h('h3', '', title),
    description && h('p', 'hint', description),
    ...children,
  );
}

/** @param {Child} title @param {Child} description @param {...Child} controls */
export function line(title, description, ...controls) {
  const about = h('div', 'about', h('div', 'title', title), description && h('p', 'hint', description));
  return h('div', 'line', about, h('div', 'buttons', ...controls));
}

/** @param {[name: string, value: string, tone?: string][]} figures */
export function tiles(figures) {
  return h(
    'dl',
    'tiles',
    ...figures.map(([name, value, tone]) => h('div', '', h('dt', '', name), h('dd', tone ?? '', value))),
  );
}

/** @param {HTMLElement} parent @param {string} method @param {(result: any) => Child[]} draw */
export async function fetchInto(parent, method, draw) {
  try {
    redraw(parent, ...draw(await call(method)));
  } catch (error) {
    redraw(
      parent,
      failureState(error, () => fetchInto(parent, method, draw)),
    );
  }
}

/** @param {HTMLElement} control @param {string} key @param {unknown} value @param {Refresh} refresh */
export function store(control, key, value, refresh) {
  return attempt(control, async () => {
    await call('set', { key, value });
    await refresh();
    return t('Saved', '已保存');
  });
}

/**
 * A line whose control is disabled, with the reason, when the process was started with its own value.
 * @param {string} key
 * @param {string} title
 * @param {string} description
 * @param {HTMLElement} control
 * @param {(value: any) => void} showValue
 */
export function settingLine(key, title, description, control, showValue) {
  const about = h('span', '', description);
  const fields = h('fieldset', '', control);
  return {
    element: line(title, about, fields),
    update(/** @type {Settings} */ settings) {
      fields.disabled = settings[key]?.source === 'process';
      about.textContent = fields.disabled ? OVERRULED : description;
      showValue(settings[key]?.value);
    },
  };
}

/** @param {string} key @param {string} title @param {string} description @param {Refresh} refresh */
export function switchLine(key, title, description, refresh) {
  const control = h('button', { type: 'button', class: 'switch', role: 'switch', 'aria-label': title });
  control.addEventListener('click', () => store(control, key, control.ariaChecked !== 'true', refresh));
  return settingLine(key, title, description, control, (value) => (control.ariaChecked = String(value)));
}
