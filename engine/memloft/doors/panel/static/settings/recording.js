/** What is kept from conversations. */

import { h, iconButton } from '../dom.js';
import { t } from '../words.js';
import { card, entry, fetchInto, settingLine, store, switchLine, whenChanged } from './parts.js';

const KEY = 'memory.excludeProjects';

/** @param {import('./parts.js').Refresh} refresh @returns {import('../types.js').Section} */
export function recording(refresh) {
  const capture = switchLine(
    'memory.capture',
    t('Remember conversations', '记录对话'),
    t(
      'While this is paused nothing new is kept. What is here is still recalled.',
      '暂停期间不再记录新内容，已有的记忆仍会被召回。',
    ),
    refresh,
  );

  /** @type {string[]} */
  let excluded = [];
  const list = h('div', 'tags');
  const showExcluded = whenChanged(list, (/** @type {string[]} */ projects) =>
    projects.map((project) => {
      const remove = (/** @type {HTMLElement} */ control) =>
        store(
          control,
          KEY,
          excluded.filter((other) => other !== project),
          refresh,
        ).then(() => adding.input.focus());
      return h(
        'span',
        'tag removable',
        project,
        iconButton('close', t(`Remove ${project}`, `移除 ${project}`), remove),
      );
    }),
  );
  const adding = entry(
    t('Project to exclude', '要排除的项目'),
    t('A name, a folder or a glob', '项目名、文件夹或通配符'),
    t('Exclude', '排除'),
    (project, control) => store(control, KEY, [...new Set([...excluded, project])], refresh),
  );
  const known = h('datalist', { id: 'projects' });
  adding.input.setAttribute('list', known.id);
  void fetchInto(known, 'projects', (/** @type {string[]} */ names) =>
    names.map((value) => h('option', { value })),
  );
  const exclusions = settingLine(
    KEY,
    t('Excluded projects', '排除的项目'),
    t('Nothing is kept from conversations in these.', '这些项目中的对话不会被记录。'),
    h('div', 'stack', adding.element, known, list),
    (projects) => showExcluded((excluded = projects)),
  );
  exclusions.element.classList.add('stacked');

  return {
    cards: [card('', '', capture.element), card('', '', exclusions.element)],
    update: ({ settings }) => [capture, exclusions].forEach((one) => one.update(settings)),
  };
}
