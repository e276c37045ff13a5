/** The frame: a header, and one view at a time, as the address names it. */

import { go, place, returnToLastPlace } from './address.js';
import { Banners } from './banners.js';
import { button, h, iconButton } from './dom.js';
import { GraphView } from './graph/view.js';
import { ListView } from './list/view.js';
import { toasts } from './outcomes.js';
import { NO_PROJECT, OUTSIDE, loadProjects, projectPicker } from './projects.js';
import { followStore } from './pulse.js';
import { SettingsView } from './settings/view.js';
import { askHostToClose, followSurroundings, isEmbedded, isGraphWindow } from './surroundings.js';
import { t } from './words.js';

followSurroundings();
returnToLastPlace();

/** @type {Record<string, import('./types.js').View>} */
const views = { list: new ListView(), graph: new GraphView(), settings: new SettingsView() };
/** @type {import('./types.js').View | undefined} */
let current;
const banners = new Banners();
const picker = projectPicker(
  t('Project to show', '要显示的项目'),
  [
    ['', t('All projects', '全部项目')],
    [NO_PROJECT, OUTSIDE],
  ],
  (project) => go({ project, conversation: '', open: '', note: '' }),
);

/** @param {string} view @param {string} label */
const tab = (view, label) =>
  button(label, () => go({ view }), { icon: view, class: 'tab', 'data-view': view });

const header = h(
  'header',
  { class: 'top', hidden: isGraphWindow },
  h(
    'div',
    'start',
    h('h1', '', h('img', { src: 'icon.svg', alt: '' }), h('span', '', t('Memory', '记忆'))),
    picker.element,
  ),
  h('nav', 'segments', tab('list', t('List', '列表')), tab('graph', t('Graph', '图谱'))),
  h(
    'div',
    isEmbedded ? 'corner embedded' : 'corner',
    iconButton('settings', t('Settings', '设置'), () => go({ view: 'settings' }), {
      'data-view': 'settings',
    }),
  ),
);

function route() {
  const { view, project } = place();
  const name = Object.hasOwn(views, view) ? view : 'list';
  if (current !== views[name]) current?.hide();
  current = views[name];
  for (const other of Object.values(views)) other.element.hidden = other !== current;
  for (const control of header.querySelectorAll('button')) {
    control.ariaCurrent = control.dataset.view === name ? 'page' : null;
  }
  picker.element.hidden = name === 'settings';
  picker.show(project);
  current?.show();
}

document.title = t('Memory · memloft', '记忆 · memloft');
banners.element.hidden = isGraphWindow;
await Promise.all([
  loadProjects(),
  followStore({
    onPulse: (pulse) => banners.show(pulse),
    onChange: async (change) => {
      await loadProjects();
      picker.show(place().project);
      await current?.refresh(change);
    },
  }),
]);
const main = h('main', '', ...Object.values(views).map((view) => view.element));
document.body.append(header, banners.element, main, toasts);
addEventListener('popstate', route);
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
