/** The theme and language, which are the host's when there is one, and news from other windows. */

const query = new URLSearchParams(location.search);
const prefersDark = matchMedia('(prefers-color-scheme: dark)');
// The host's button posts here too, which reaches the panel and any graph in a window of its own.
const channel = new BroadcastChannel('memloft');

export const isEmbedded = window.parent !== window;
export const isGraphWindow = query.has('graph-only');
export const isChinese = (query.get('lang') ?? navigator.language).toLowerCase().startsWith('zh');

/** @param {'lang' | 'theme'} name */
export const chosen = (name) => query.get(name) ?? '';

/** @param {'lang' | 'theme'} name @param {string} value empty to follow the browser */
export function choose(name, value) {
  if (chosen(name) === value) return;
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
export const announceChange = () => channel.postMessage({ changed: true });
export const askHostToClose = () => parent.postMessage('memloft:close', location.origin);

export function openGraphWindow() {
  const address = `?${new URLSearchParams([...query, ['graph-only', '']])}#graph`;
  return open(address, 'memloft-graph', 'popup,resizable,width=1200,height=820');
}

/** @param {() => void} onChange called when another window has changed a memory */
export function followSurroundings(onChange) {
  document.documentElement.lang = isChinese ? 'zh-CN' : 'en';
  applyTheme();
  prefersDark.addEventListener('change', applyTheme);
  channel.addEventListener('message', ({ data }) => {
    if (data.theme) choose('theme', data.theme);
    if (data.lang) choose('lang', data.lang);
    if (data.changed) onChange();
  });
}
