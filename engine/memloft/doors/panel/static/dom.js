/** Building the page. A string only ever becomes a text node. */

import { icon } from './icons.js';
import { categoryName } from './words.js';

/** @typedef {import('./types.js').Child} Child */
/** @typedef {Record<string, string | number | boolean | undefined | ((event: any) => unknown)>} Attributes */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string | Attributes} [attributes] a class; or attributes, with listeners under names such as `onclick`
 * @param {...Child} children
 */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  const given = typeof attributes === 'string' ? { class: attributes || undefined } : attributes;
  for (const [name, value] of Object.entries(given)) {
    if (typeof value === 'function') element.addEventListener(name.slice(2), value);
    else if (value === undefined) continue;
    else if (typeof value !== 'boolean' || name.startsWith('aria-'))
      element.setAttribute(name, String(value));
    else element.toggleAttribute(name, value);
  }
  element.append(...present(children));
  return element;
}

/** @param {Child[]} children */
const present = (children) => /** @type {(Node | string)[]} */ (children.filter(Boolean));

/**
 * Replace the content. The keyboard's focus stays on the control with the same `data-key`.
 * @param {HTMLElement} parent
 * @param {...Child} children
 */
export function redraw(parent, ...children) {
  const focused = document.activeElement;
  const key = focused instanceof HTMLElement && parent.contains(focused) && focused.dataset.key;
  parent.replaceChildren(...present(children));
  if (key) focusOn(parent, key);
}

/** @param {HTMLElement} parent @param {string} key */
export function focusOn(parent, key) {
  const control = parent.querySelector(`[data-key="${CSS.escape(key)}"]`);
  if (control instanceof HTMLElement) control.focus({ preventScroll: true });
}

/**
 * @param {string} label
 * @param {(button: HTMLButtonElement, event: MouseEvent) => unknown} onPress
 * @param {Attributes & {icon?: string}} [options]
 */
export function button(label, onPress, { icon: name, ...attributes } = {}) {
  const element = h('button', { type: 'button', class: 'button', 'data-key': label, ...attributes });
  element.append(...present([name && icon(name), label]));
  element.addEventListener('click', (event) => onPress(element, event));
  return element;
}

/**
 * @param {string} name
 * @param {string} label
 * @param {(button: HTMLButtonElement) => unknown} onPress
 * @param {Attributes} [attributes]
 */
export function iconButton(name, label, onPress, attributes) {
  const described = { title: label, 'aria-label': label, 'data-key': name };
  return button('', onPress, { icon: name, class: 'icon-button', ...described, ...attributes });
}

/** @param {string} category */
export function badge(category) {
  return h('span', { class: 'badge', 'data-category': category }, categoryName(category));
}

/** @param {string} text @param {import('./types.js').Span[]} [spans] in code points */
export function marked(text, spans = []) {
  const points = [...text];
  let done = 0;
  const pieces = spans.flatMap(([start, end]) => {
    const before = points.slice(done, start).join('');
    done = end;
    return [before, h('mark', '', points.slice(start, end).join(''))];
  });
  return [...pieces, points.slice(done).join('')];
}

/**
 * It waits for a pause in typing, and for the end of a word that an input method is composing.
 * @param {string} label
 * @param {(query: string) => unknown} onSearch
 */
export function searchBox(label, onSearch) {
  const input = h('input', { type: 'search', placeholder: label, 'aria-label': label, maxlength: 200 });
  let [timer, known] = [0, ''];
  const soon = () => {
    clearTimeout(timer);
    timer = setTimeout(() => onSearch((known = input.value.trim())), 160);
  };
  input.addEventListener('input', (event) => /** @type {InputEvent} */ (event).isComposing || soon());
  input.addEventListener('compositionend', soon);
  input.addEventListener('keydown', (event) => {
    if (event.key === 'Escape' && input.value) event.stopPropagation(); // it only empties the box
  });
  /** What is being typed stays, unless the query has changed in another way, such as by Back. @param {string} query */
  const show = (query) => {
    if (query !== known) input.value = known = query;
  };
  return { input, show, element: h('label', 'search', icon('search'), input) };
}

/** @param {string} name of an icon @param {string} title @param {...Child} rest */
export function emptyState(name, title, ...rest) {
  return h('div', 'empty', h('span', 'emblem', icon(name)), h('h2', '', title), ...rest);
}

/** @param {'good' | 'busy' | 'bad' | ''} tone @param {string} text */
export const pill = (tone, text) => h('span', `pill ${tone}`, text);

/**
 * Gives a function that draws the data into the parent, unless it is what the parent already shows.
 * @template Data
 * @param {HTMLElement} parent
 * @param {(data: Data) => Child[]} draw
 */
export function whenChanged(parent, draw) {
  let shown = '';
  return (/** @type {Data} */ data) => {
    if (JSON.stringify(data) === shown) return;
    shown = JSON.stringify(data);
    redraw(parent, ...draw(data));
  };
}

/**
 * A text box with its button. The box is emptied once the text has been taken.
 * @param {string} label
 * @param {string} placeholder
 * @param {string} action
 * @param {(text: string, button: HTMLElement) => Promise<boolean>} onSubmit
 */
export function entry(label, placeholder, action, onSubmit) {
  const input = h('input', {
    'aria-label': label,
    placeholder,
    required: true,
    spellcheck: 'false',
    'data-key': label,
  });
  const submit = h('button', { class: 'button', 'data-key': action }, action);
  const form = h('form', 'entry', input, submit);
  form.addEventListener('submit', async (event) => {
    event.preventDefault();
    if (input.value.trim() && (await onSubmit(input.value.trim(), submit))) form.reset();
  });
  return { element: form, input };
}

/** @param {string} path */
export const pathOf = (path) => h('span', 'place path', h('bdi', '', path));

/** @param {string[]} reasons */
export const reasonList = (reasons) => h('ul', 'reasons', ...reasons.map((reason) => h('li', '', reason)));

/**
 * A box whose choice is stored at once. It goes on showing `value` until it is drawn again.
 * @param {string} label
 * @param {string[][]} choices each a value and its text
 * @param {string} value
 * @param {(value: string, control: HTMLElement) => Promise<unknown>} onChoose
 */
export function choice(label, choices, value, onChoose) {
  const options = choices.map(([own, text]) => h('option', { value: own, selected: own === value }, text));
  const select = h('select', { 'aria-label': label, 'data-key': label }, ...options);
  select.addEventListener('change', async () => {
    await onChoose(select.value, select);
    select.value = value;
  });
  // On a closed box these keys would choose, and so store, each value that they pass.
  select.addEventListener('keydown', (event) => {
    const wouldChoose =
      /^(Arrow|Page|Home|End|\S$)/.test(event.key) && !(event.ctrlKey || event.metaKey || event.altKey);
    if (!wouldChoose || event.target !== select) return;
    event.preventDefault();
    select.showPicker?.();
  });
  return select;
}
