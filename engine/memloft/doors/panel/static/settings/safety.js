/** The store's health, its backups, and export and import. */

import { button, h } from '../dom.js';
import { attempt, confirmed, inform } from '../outcomes.js';
import { job } from '../rpc.js';
import { announceChange } from '../surroundings.js';
import { ago, counted, memories, moment, number, size, t } from '../words.js';
import { importFile, saveExport } from './files.js';
import { card, line, pill, tiles, whenChanged } from './parts.js';

/** @import {Backup, Section, Status} from '../types.js' */
/** @import {Refresh} from './parts.js' */

/** @type {Record<string, string>} */
const REASONS = {
  routine: t('Routine', '定时备份'),
  manual: t('On request', '手动备份'),
  migration: t('Before an upgrade', '升级前'),
  clear: t('Before clearing', '清空前'),
  import: t('Before an import', '导入前'),
  restore: t('Before a restore', '恢复前'),
  repair: t('Before a repair', '修复前'),
};

/** @param {Refresh} refresh @returns {Section} */
export function safety(refresh) {
  /** @type {Map<string, string | null>} What verifying found wrong with each backup; null for nothing. */
  const faults = new Map();
  const [health, list] = [h('div'), h('div', 'backups')];
  const showHealth = whenChanged(health, healthOf);
  const showBackups = whenChanged(list, (/** @type {[Backup, string | null | false][]} */ backups) =>
    backups.map(([backup, fault]) => backupLine(backup, fault, refresh)),
  );
  const backUp = button(t('Back up now', '立即备份'), (control) =>
    attempt(control, async () => {
      await job('back_up');
      await refresh();
      return t('Backed up', '已备份');
    }),
  );
  const verify = button(t('Verify', '校验'), (control) =>
    attempt(control, async () => {
      /** @type {{name: string, problem: string | null}[]} */
      const checks = await job('verify');
      for (const { name, problem } of checks) faults.set(name, problem);
      await refresh();
      const damaged = checks.filter((check) => check.problem).length;
      if (damaged)
        throw new Error(counted(damaged, 'backup is damaged.', 'backups are damaged.', '个备份已损坏。'));
      return counted(checks.length, 'backup is sound', 'backups are sound', '个备份完好');
    }),
  );
  const about = t(
    'Encrypted, and taken by themselves when something has changed.',
    '备份经过加密，内容有变化时会定期自动生成。',
  );
  return {
    cards: [
      card('', '', health),
      card('', '', ...transfer(refresh)),
      card('', '', line(t('Backups', '备份'), about, verify, backUp), list),
    ],
    update({ status }) {
      showHealth(status);
      showBackups(
        status.backups.map((backup) => [
          backup,
          faults.has(backup.name) && (faults.get(backup.name) ?? null),
        ]),
      );
      verify.disabled = !status.backups.length;
    },
  };
}

/** @param {Status} status */
function healthOf({ writable, counts, bytes, backups: [latest], home }) {
  return [
    tiles([
      [
        t('Store', '存储'),
        writable ? t('Writable', '可写') : t('Read-only', '只读'),
        writable ? 'good' : 'bad',
      ],
      [t('Pending writes', '待写入'), number(counts.pendingCaptures), counts.pendingCaptures ? 'bad' : ''],
      [t('Size', '大小'), size(bytes)],
      [t('Last backup', '上次备份'), latest ? ago(latest.time) : t('Never', '从未')],
    ]),
    h('p', 'hint', t('Encrypted in ', '加密保存在 '), h('code', '', home)),
  ];
}

/** @param {Backup} backup @param {string | null | false} fault false until it is verified @param {Refresh} refresh */
function backupLine({ name, time, reason, bytes }, fault, refresh) {
  const restore = async (/** @type {HTMLElement} */ control) => {
    const consequence = t(
      `Memories go back to ${moment(time)}. Settings, folders of notes and blocks stay as they are. The present state is backed up first, and memories that you deleted stay deleted.`,
      `记忆将回到 ${moment(time)} 的状态，设置、笔记文件夹和屏蔽保持不变。当前状态会先行备份，已删除的记忆不会恢复。`,
    );
    if (!(await confirmed(t('Restore this backup?', '恢复这个备份？'), consequence, t('Restore', '恢复'))))
      return;
    await attempt(control, async () => {
      const { dropped } = await job('restore', { name });
      announceChange();
      await refresh();
      if (!dropped) return t('Restored', '已恢复');
      const newer = counted(
        dropped,
        'newer memory was dropped',
        'newer memories were dropped',
        '条较新的记忆已移除',
      );
      return t(`Restored. ${newer}`, `已恢复，${newer}`);
    });
  };
  const verdict = fault
    ? pill('bad', t('Damaged', '已损坏'))
    : fault === null && pill('good', t('Sound', '完好'));
  const about = [REASONS[reason] ?? reason, size(bytes), fault].filter(Boolean).join(' · ');
  return line(
    h('span', '', moment(time), verdict),
    about,
    button(t('Restore', '恢复'), restore, { 'data-key': name }),
  );
}

/** @param {Refresh} refresh */
function transfer(refresh) {
  /** @param {string} label @param {'jsonl' | 'markdown'} format */
  const exporter = (label, format) =>
    button(label, (control) =>
      attempt(control, () => saveExport(format).then(() => t('Exported', '已导出'))),
    );
  const picker = h('input', { type: 'file', hidden: true });
  const importer = button(t('Choose a file', '选择文件'), () => picker.click());
  picker.addEventListener('change', () =>
    attempt(importer, async () => {
      const [file] = picker.files ?? [];
      if (!file) return;
      const { added, updated, alreadyPresent, forgotten, warnings } = await importFile(file).finally(
        () => (picker.value = ''),
      );
      announceChange();
      await refresh();
      if (warnings.length) inform(t('Imported, with warnings', '已导入，但有以下提示'), warnings);
      return [
        t(`Imported ${memories(added)}`, `已导入 ${memories(added)}`),
        updated && t(`${updated} updated`, `${updated} 条已更新`),
        alreadyPresent && t(`${alreadyPresent} already here`, `${alreadyPresent} 条已存在`),
        forgotten && t(`${forgotten} left out because you deleted them`, `${forgotten} 条因曾被删除而跳过`),
      ]
        .filter(Boolean)
        .join(t(', ', '，'));
    }),
  );
  const plain = t('The file is not encrypted: keep it somewhere safe.', '导出的文件未加密，请妥善保管。');
  const whole = t(
    'A JSON Lines export. What is here already is not added twice.',
    '导入 JSON Lines 格式的导出文件，已有的内容不会重复添加。',
  );
  return [
    line(t('Export', '导出'), plain, exporter('JSON Lines', 'jsonl'), exporter('Markdown', 'markdown')),
    line(t('Import', '导入'), whole, importer, picker),
  ];
}
