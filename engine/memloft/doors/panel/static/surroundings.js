/** The theme and language, which are the host's when there is one. */

const query = new URLSearchParams(location.search);
const prefersDark = matchMedia('(prefers-color-scheme: dark)');
// The host's button posts here too, which reaches the panel and any graph in a window of its own.
const channel = new BroadcastChannel('memloft');

export const isEmbedded = window.parent !== window;
export const isGraphWindow = query.has('graph-only');
const followsAnother = isEmbedded || isGraphWindow;

/** A choice made here outweighs the address, because Back leads to addresses from before it. @param {'lang' | 'theme'} name */
export const chosen = (name) =>
  (followsAnother ? null : localStorage.getItem(`memloft:${name}`)) ?? query.get(name) ?? '';
export const isChinese = (chosen('lang') || navigator.language).toLowerCase().startsWith('zh');

/** @param {'lang' | 'theme'} name @param {string} value empty to follow the browser */
export function choose(name, value) {
  if (chosen(name) === value) return;
  if (!followsAnother) localStorage.setItem(`memloft:${name}`, value);
  if (value) query.set(name, value);
  else query.delete(name);
  history.replaceState(null, '', `?${query}${location.hash}`);
  if (name === 'lang') location.reload();
  else applyTheme();
}

function applyTheme() {
  document.documentElement.dataset.theme = chosen('theme') || (prefersDark.matches ? 'dark' : 'light');
  dispatchEvent(new Event('themechange'));
}

export const isDark = () => document.documentElement.dataset.theme === 'dark';
export const prefersStillness = () => matchMedia('(prefers-reduced-motion: reduce)').matches;
export const askHostToClose = () => parent.postMessage('memloft:close', location.origin);

export function openGraphWindow() {
  const looks = new URLSearchParams({ lang: chosen('lang'), theme: chosen('theme'), 'graph-only': '' });
  const address = `?${looks}${location.hash}`;
  return open(address, 'memloft-graph', 'popup,resizable,width=1200,height=820');
}

export function followSurroundings() {
  document.documentElement.lang = isChinese ? 'zh-CN' : 'en';
  applyTheme();
  prefersDark.addEventListener('change', applyTheme);
  channel.addEventListener('message', ({ data }) => {
    if (data.theme) choose('theme', data.theme);
    if (data.lang) choose('lang', data.lang);
  });
}
