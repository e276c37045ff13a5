/** The projects that the store knows, and the boxes that choose one. */

import { choice, h, whenChanged } from './dom.js';
import { call } from './rpc.js';
import { t } from './words.js';

export const NO_PROJECT = '*';
export const EVERY_PROJECT = t('Every project', '所有项目通用');
export const OUTSIDE = t('No project', '不属于项目');

/** @type {{key: string, name: string, folder: string | null}[]} */
let known = [];

export async function loadProjects() {
  known = await call('projects').catch(() => known);
}

/** Two of one name are told apart by their folders. @returns {[key: string, label: string][]} */
export function projects() {
  return known.map(({ key, name, folder }) => {
    const isShared = known.some((other) => other.key !== key && other.name === name);
    return [key, isShared ? `${name} (${folder ?? key})` : name];
  });
}

/** @param {string} key */
export const projectName = (key) => known.find((project) => project.key === key)?.name ?? key;

/**
 * A box that only changes what is shown.
 * @param {string} label
 * @param {[string, string][]} first the choices above the projects
 * @param {(key: string) => unknown} onChoose
 */
export function projectPicker(label, first, onChoose) {
  /** @type {HTMLSelectElement} */
  const element = h('select', { 'aria-label': label, title: label, onchange: () => onChoose(element.value) });
  const fill = whenChanged(element, (/** @type {[string, string][]} */ choices) =>
    choices.map(([value, text]) => h('option', { value }, text)),
  );
  /** @param {string} key */
  const show = (key) => {
    const choices = [...first, ...projects()];
    fill(
      choices.some(([other]) => other === key) ? choices : [...choices, [key, t('(gone)', '（已不存在）')]],
    );
    element.value = key;
  };
  return { element, show };
}

/**
 * A box that moves something to another project.
 * @param {string} label
 * @param {string} shown where it is now
 * @param {(key: string, control: HTMLElement) => Promise<unknown>} onChoose
 */
export function projectMover(label, shown, onChoose) {
  const others = [[NO_PROJECT, EVERY_PROJECT], ...projects()].filter(([, text]) => text !== shown);
  return choice(label, [['', shown], ...others], '', onChoose);
}
