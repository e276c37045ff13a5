/** The address's fragment holds the view, its filters and what is open, as in `#list?project=…&open=…`. */

import { isEmbedded } from './surroundings.js';

const REMEMBERED = 'memloft:place';
export const NO_FILTERS = {
  q: '',
  category: '',
  kind: '',
  pinned: '',
  blocked: '',
  since: '',
  until: '',
  conversation: '',
};
export const NOTHING_OPEN = { open: '', note: '', pane: '' };
const FIELDS = { project: '', ...NO_FILTERS, ...NOTHING_OPEN, legend: '', prompt: '' };

/** @typedef {typeof FIELDS & {view: string, section: string}} Place */

/** @returns {Place} */
export function place() {
  const [path = '', query] = location.hash.slice(1).split('?');
  const [view, section = ''] = path.split('/');
  const given = [...new URLSearchParams(query)].filter(([name]) => Object.hasOwn(FIELDS, name));
  return { ...FIELDS, ...Object.fromEntries(given), view: view || 'list', section };
}

/** @param {Partial<Place>} changes @param {boolean} [isSmallStep] one that Back should pass over, such as a typed letter */
export function go(changes, isSmallStep = false) {
  const { view, section, ...fields } = { ...place(), ...changes };
  const query = String(new URLSearchParams(Object.entries(fields).filter(([, value]) => value)));
  const hash = `#${view}${view === 'settings' && section ? `/${section}` : ''}${query && `?${query}`}`;
  // Steps inside a frame would stay in the host's history after its dialog has closed.
  if (isSmallStep || isEmbedded || hash === location.hash) history.replaceState(null, '', hash);
  else history.pushState(null, '', hash);
  if (isEmbedded) sessionStorage.setItem(REMEMBERED, hash);
  dispatchEvent(new Event('popstate'));
}

/** The host frames the page anew each time, at an address that has no fragment. */
export function returnToLastPlace() {
  const last = isEmbedded && !location.hash && sessionStorage.getItem(REMEMBERED);
  if (last) history.replaceState(null, '', last);
}

/** @param {string} id */
export const openMemory = (id) =>
  go({ ...(place().view === 'settings' && { view: 'list' }), open: id, note: '' });

/** @param {string} pathAndLine */
export const openNote = (pathAndLine) => go({ view: 'list', note: pathAndLine, open: '' });

/** @param {string} conversation */
export const openConversation = (conversation) =>
  go({ view: 'list', ...NO_FILTERS, ...NOTHING_OPEN, conversation, pane: 'on' });
