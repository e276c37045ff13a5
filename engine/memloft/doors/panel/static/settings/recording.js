/** What is kept from conversations. */

import { entry, h, iconButton, redraw, whenChanged } from '../dom.js';
import { attempt, complain, confirmed } from '../outcomes.js';
import { projectName, projects as knownProjects } from '../projects.js';
import { call } from '../rpc.js';
import { t } from '../words.js';
import { card, settingLine, store, switchLine } from './parts.js';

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
      const covers = h('span', 'hint');
      void showCovered(covers, project);
      return h(
        'span',
        'tag removable',
        project,
        covers,
        iconButton('close', t(`Remove ${project}`, `移除 ${project}`), remove),
      );
    }),
  );
  const adding = entry(
    t('Project to exclude', '要排除的项目'),
    t('A name, a folder or a glob', '项目名、文件夹或通配符'),
    t('Exclude', '排除'),
    async (project, control) =>
      (await isMeant(project, control)) && store(control, KEY, [...new Set([...excluded, project])], refresh),
  );
  const known = h(
    'datalist',
    { id: 'projects' },
    ...knownProjects().map(([key]) => h('option', { value: projectName(key) })),
  );
  adding.input.setAttribute('list', known.id);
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

/** @param {string} pattern @returns {Promise<string[]>} */
const covered = async (pattern) => (await call('covered', { patterns: [pattern] }))[0];

/** @param {HTMLElement} parent @param {string} pattern */
async function showCovered(parent, pattern) {
  const names = await covered(pattern).catch(complain);
  if (!names || String(names) === pattern) return;
  redraw(
    parent,
    names.length ? names.join(', ') : h('span', 'busy', t('matches no known project', '未匹配任何已知项目')),
  );
}

/** A mistyped entry would leave the project recorded. @param {string} pattern @param {HTMLElement} control */
async function isMeant(pattern, control) {
  let matches = 0;
  if (!(await attempt(control, async () => void (matches = (await covered(pattern)).length)))) return false;
  const doubt = t(
    `“${pattern}” matches no project that has memories. If it is mistyped, that project goes on being recorded.`,
    `“${pattern}”没有匹配任何已有记忆的项目。如果拼写有误，该项目仍会被记录。`,
  );
  return (
    matches > 0 || confirmed(t('Exclude it anyway?', '仍要排除吗？'), doubt, t('Exclude', '排除'), false)
  );
}
