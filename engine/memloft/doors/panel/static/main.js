/** The frame: a header, and one view at a time, named by the address's fragment. */

import { button, h, iconButton } from './dom.js';
import { GraphView } from './graph/view.js';
import { ListView } from './list.js';
import { toasts } from './outcomes.js';
import { SettingsView } from './settings/view.js';
import { askHostToClose, followSurroundings, isEmbedded, isGraphWindow } from './surroundings.js';
import { t } from './words.js';

followSurroundings(() => current?.show());

/** @type {Record<string, import('./types.js').View>} */
const views = { list: new ListView(), graph: new GraphView(), settings: new SettingsView() };
/** @type {import('./types.js').View | undefined} */
let current;

/** @param {string} name @param {string} label */
function tab(name, label) {
  // Replacing keeps the panel's views out of the host's history.
  return button(label, () => location.replace(`#${name}`), { icon: name, class: 'tab', 'data-view': name });
}

const header = h(
  'header',
  { class: 'top', hidden: isGraphWindow },
  h('h1', '', h('img', { src: 'icon.svg', alt: '' }), h('span', '', t('Memory', '记忆'))),
  h('nav', 'segments', tab('list', t('List', '列表')), tab('graph', t('Graph', '图谱'))),
  h(
    'div',
    isEmbedded ? 'corner embedded' : 'corner',
    iconButton('settings', t('Settings', '设置'), () => location.replace('#settings'), {
      'data-view': 'settings',
    }),
  ),
);

function route() {
  const [asked = ''] = location.hash.slice(1).split('/');
  const name = Object.hasOwn(views, asked) ? asked : 'list';
  if (current !== views[name]) current?.hide?.();
  current = views[name];
  for (const view of Object.values(views)) view.element.hidden = view !== current;
  for (const control of header.querySelectorAll('button')) {
    control.ariaCurrent = control.dataset.view === name ? 'page' : null;
  }
  current?.show();
}

document.title = t('Memory · memloft', '记忆 · memloft');
document.body.append(header, h('main', '', ...Object.values(views).map((view) => view.element)), toasts);
addEventListener('hashchange', route);
addEventListener('keydown', (event) => {
  if (event.isComposing) return;
  const isTyping = event.target instanceof HTMLElement && event.target.matches('input, textarea, select');
  if (event.key === 'Escape' && isEmbedded && !isTyping) askHostToClose();
  const search = current?.element.querySelector('input[type=search]');
  if (event.key === '/' && !isTyping && search instanceof HTMLElement) {
    event.preventDefault();
    search.focus();
  }
});
route();
