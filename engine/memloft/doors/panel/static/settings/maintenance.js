/** Statistics, the page's looks, and clearing. */

import { button, h } from '../dom.js';
import { attempt, confirmed } from '../outcomes.js';
import { announceChange } from '../pulse.js';
import { job } from '../rpc.js';
import { choose, chosen, isEmbedded } from '../surroundings.js';
import { CATEGORIES, number, percent, t } from '../words.js';
import { card, fetchInto, line, tiles } from './parts.js';

/** @returns {import('../types.js').Section} */
export function maintenance() {
  const figures = h('div');
  const consequence = t(
    'Every memory goes. Notes and settings stay. A safety backup is kept, which Data safety can restore.',
    '所有记忆都会被清除，笔记和设置不受影响。清空前会自动备份，可在“数据安全”中恢复。',
  );
  const clear = async (/** @type {HTMLElement} */ control) => {
    if (!(await confirmed(t('Clear all memories?', '清空全部记忆？'), consequence, t('Clear', '清空'))))
      return;
    await attempt(control, async () => {
      const { backup } = await job('clear');
      await announceChange();
      return backup
        ? t('Cleared. A safety backup was kept.', '已清空，并保留了一份备份。')
        : t('There was nothing to clear', '没有可清空的记忆');
    });
  };
  const clearing = line(
    t('Clear memory', '清空记忆'),
    consequence,
    button(t('Clear…', '清空…'), clear, { class: 'button danger' }),
  );
  const version = h('p', 'hint');
  return {
    cards: [
      card(t('Quality', '质量统计'), '', figures),
      ...(isEmbedded ? [] : [looks()]),
      card('', '', clearing),
      version,
    ],
    refresh: () => fetchInto(figures, 'quality', statistics),
    update: ({ status }) => (version.textContent = `memloft ${status.version}`),
  };
}

/** @param {import('../types.js').Quality} quality */
function statistics(quality) {
  const { memories, prompts, categories } = quality;
  const most = Math.max(1, ...Object.values(categories));
  const bars = Object.entries(CATEGORIES).map(([category, name]) => {
    const [count, bar] = [categories[category] ?? 0, h('i')];
    bar.style.width = percent(count / most);
    return h(
      'div',
      { 'data-category': category },
      h('dt', '', name),
      h('dd', '', h('span', 'bar', bar), number(count)),
    );
  });
  return [
    tiles([
      [t(`Memories, of ${number(quality.limit)}`, `记忆（上限 ${number(quality.limit)}）`), number(memories)],
      [t('Saved on request', '主动保存'), number(quality.saved)],
      [t('Pinned', '已置顶'), number(quality.pinned)],
      [t('Blocked or muted', '已屏蔽或静默'), number(quality.silenced)],
      [t('Never recalled', '从未召回'), number(quality.neverRecalled)],
      [t('Unsure category', '分类存疑'), number(quality.doubtful)],
      [t('Repeats merged', '已合并的重复'), number(quality.merges)],
      [t('Useful / not', '有用 / 没用'), `${number(quality.useful)} / ${number(quality.useless)}`],
    ]),
    h('dl', 'bars', ...bars),
    prompts > 0 &&
      h(
        'p',
        'hint',
        t(
          `In the last 30 days, something was recalled for ${number(quality.promptsWithRecall)} of ${number(prompts)} prompts.`,
          `最近 30 天的 ${number(prompts)} 次提问中，有 ${number(quality.promptsWithRecall)} 次召回了内容。`,
        ),
      ),
  ];
}

/** Inside DSH, the host decides these. */
function looks() {
  /** @param {'lang' | 'theme'} name @param {string} label @param {Record<string, string>} choices */
  const chooser = (name, label, choices) => {
    const options = Object.entries({ '': t('As the browser', '跟随浏览器'), ...choices }).map(
      ([value, text]) => h('option', { value, selected: value === chosen(name) }, text),
    );
    const select = h('select', { 'aria-label': label }, ...options);
    select.addEventListener('change', () => choose(name, select.value));
    return line(label, '', select);
  };
  return card(
    '',
    '',
    chooser('lang', t('Language', '语言'), { en: 'English', zh: '简体中文' }),
    chooser('theme', t('Theme', '主题'), { light: t('Light', '浅色'), dark: t('Dark', '深色') }),
  );
}
