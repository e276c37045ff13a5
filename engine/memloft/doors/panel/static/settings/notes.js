/** The folders of notes, and the files that were left out. */

import { button, entry, h, iconButton, pill, whenChanged } from '../dom.js';
import { attempt, confirmed } from '../outcomes.js';
import { job } from '../rpc.js';
import { counted, t } from '../words.js';
import { card, line } from './parts.js';

/** @import {Folder, Section} from '../types.js' */
/** @import {Refresh} from './parts.js' */

const MOST_SKIPPED_SHOWN = 200;

/** @param {Refresh} refresh @returns {Section} */
export function notes(refresh) {
  const list = h('div', 'folders');
  /** @type {Map<string, HTMLElement>} Kept while a folder's figures change, so that typing is not lost. */
  const forms = new Map();
  const show = whenChanged(list, (/** @type {[Folder, string[]][]} */ folders) =>
    folders.map(([one, own]) => {
      if (!forms.has(one.path)) forms.set(one.path, exclusionForm(one.path, refresh));
      return folder(one, exclusions(one, own, refresh, forms.get(one.path)), refresh);
    }),
  );
  const adding = entry(t('Folder to add', '要添加的文件夹'), '~/notes', t('Add', '添加'), (path, control) =>
    attempt(control, async () => {
      const { isStillAdded } = await job('add_folder', { path });
      await refresh();
      return isStillAdded ? t('Folder added', '已添加文件夹') : '';
    }),
  );
  const about = t(
    'Markdown files in these folders are searched and recalled. They are watched for changes, and never written to.',
    '这些文件夹中的 Markdown 文件可被搜索和召回。文件有改动时会自动更新，memloft 不会修改它们。',
  );
  return {
    cards: [card(t('Folders', '文件夹'), about, adding.element, list)],
    update: ({ status, ownExclusions }) =>
      show(status.folders.map((one) => [one, ownExclusions[one.path] ?? []])),
  };
}

/** @param {HTMLElement} control @param {object} params @param {Refresh} refresh */
const changeExclusions = (control, params, refresh) =>
  attempt(control, async () => {
    const { isStillAdded } = await job('add_folder', params);
    await refresh();
    return isStillAdded ? t('Saved', '已保存') : '';
  });

/** @param {string} path @param {Refresh} refresh */
function exclusionForm(path, refresh) {
  const label = t(`Leave out of ${path}`, `要从 ${path} 中排除的内容`);
  return entry(
    label,
    t('A subfolder or a glob, such as private', '子文件夹或通配符，如 private'),
    t('Leave out', '排除'),
    (glob, control) => changeExclusions(control, { path, exclude: [glob] }, refresh),
  ).element;
}

/** @param {Folder} folder @param {string[]} own @param {Refresh} refresh @param {HTMLElement} [form] */
function exclusions({ path, added, exclude }, own, refresh, form) {
  const lift = (/** @type {string} */ glob) => async (/** @type {HTMLElement} */ control) => {
    const consequence = t(
      'What it covers will be indexed, and may be recalled.',
      '它所覆盖的文件会被索引，并可能被召回。',
    );
    if (
      await confirmed(
        t(`Stop leaving out ${glob}?`, `不再排除 ${glob}？`),
        consequence,
        t('Index it', '加入索引'),
        false,
      )
    )
      await changeExclusions(control, { path, unexclude: [glob] }, refresh);
    form?.querySelector('input')?.focus();
  };
  const removable = (added ? own : []).map((glob) =>
    h(
      'span',
      'tag removable',
      glob,
      iconButton('close', t(`Stop leaving out ${glob}`, `不再排除 ${glob}`), lift(glob)),
    ),
  );
  const fixed = exclude.filter((glob) => !(added && own.includes(glob)));
  return h(
    'div',
    'stack exclusions',
    h('div', 'tags', removable.length > 0 && h('span', 'hint', t('Left out', '已排除')), ...removable),
    added && form,
    fixed.length > 0 &&
      h('p', 'hint', t('The settings leave out ', '设置中已排除 '), h('code', '', fixed.join('  '))),
  );
}

/** @param {Folder} folder @param {HTMLElement} leftOut @param {Refresh} refresh */
function folder({ path, state, added, files, chunks, skipped }, leftOut, refresh) {
  const states = {
    ready: pill('good', t('Up to date', '已同步')),
    indexing: pill('busy', t('Indexing', '索引中')),
    offline: pill('bad', t('Offline', '不可访问')),
  };
  const consequence = added
    ? t('It leaves the index. Its files are not touched.', '它会从索引中移除，文件本身不受影响。')
    : t(
        'It comes back while a configuration lists it under “roots”. Its files are not touched.',
        '只要某份配置的 roots 中还有它，它就会重新出现。文件本身不受影响。',
      );
  const remove = async (/** @type {HTMLElement} */ control) => {
    if (!(await confirmed(t('Remove this folder?', '移除这个文件夹？'), consequence, t('Remove', '移除'))))
      return;
    await attempt(control, async () => {
      await job('remove_folder', { path });
      await refresh();
      return t('Folder removed', '已移除文件夹');
    });
  };
  const about = [
    counted(files, 'file', 'files', '个文件'),
    counted(chunks, 'passage', 'passages', '个片段'),
    ...(added ? [] : [t('named by a configuration', '由配置指定')]),
  ];
  const reasons = skipped
    .slice(0, MOST_SKIPPED_SHOWN)
    .map((file) => h('li', '', h('code', '', file.path), h('span', 'hint', file.reason)));
  return h(
    'div',
    'folder',
    line(
      h('span', '', path, states[state]),
      about.join(' · '),
      button(t('Remove', '移除'), remove, { 'data-key': path }),
    ),
    leftOut,
    skipped.length > 0 &&
      h(
        'details',
        'skipped',
        h('summary', '', counted(skipped.length, 'skipped file', 'skipped files', '个文件被跳过')),
        h('ul', '', ...reasons, skipped.length > reasons.length && h('li', '', '…')),
      ),
  );
}
