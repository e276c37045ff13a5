/** The store's health, its key and backups, and export and import. */

import { button, h, pill, whenChanged } from '../dom.js';
import { attempt, complain, confirmed, inform } from '../outcomes.js';
import { announceChange } from '../pulse.js';
import { call, job } from '../rpc.js';
import { ago, counted, joined, memories, moment, number, size, t } from '../words.js';
import { importFile, saveExport } from './files.js';
import { card, line, tiles } from './parts.js';

/** @import {Backup, BackupCheck, Section, Status} from '../types.js' */
/** @import {Refresh} from './parts.js' */

/** @type {Record<string, string>} */
const REASONS = {
  routine: t('Routine', '定时备份'),
  manual: t('On request', '手动备份'),
  migration: t('Before an upgrade', '升级前'),
  clear: t('Before clearing', '清空前'),
  import: t('Before an import', '导入前'),
  restore: t('Before a restore', '恢复前'),
  eviction: t('Before making room', '清理前'),
  repair: t('Before a repair', '修复前'),
};

/** @param {Refresh} refresh @returns {Section} */
export function safety(refresh) {
  /** @type {BackupCheck[]} */
  let checks = [];
  let checked = '[]';
  const [health, key, list] = [h('div'), h('div'), h('div', 'backups')];
  const showHealth = whenChanged(health, healthOf);
  const showKey = whenChanged(key, (/** @type {boolean} */ isUnsaved) => [keyLine(isUnsaved, refresh)]);
  const showBackups = whenChanged(list, (/** @type {[Backup, BackupCheck | undefined][]} */ backups) =>
    backups.map(([backup, check]) => backupLine(backup, check, refresh)),
  );
  /** @param {boolean} again */
  const check = async (again) => {
    checks = await job('verify', { again });
    await refresh();
  };
  const backUp = button(t('Back up now', '立即备份'), (control) =>
    attempt(control, async () => {
      await job('back_up');
      await refresh();
      return t('Backed up', '已备份');
    }),
  );
  const verify = button(t('Verify', '校验'), (control) =>
    attempt(control, async () => {
      await check(true);
      const damaged = checks.filter(({ ok }) => !ok).length;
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
      card('', '', key),
      card('', '', health),
      card('', '', ...transfer(refresh)),
      card('', '', line(t('Backups', '备份'), about, verify, backUp), list),
    ],
    update({ status }) {
      showHealth(status);
      showKey(Boolean(status.keyReminder));
      showBackups(status.backups.map((backup) => [backup, checks.find(({ path }) => path === backup.path)]));
      if (checked !== (checked = JSON.stringify(status.backups))) check(false).catch(complain);
      verify.disabled = !status.backups.length;
    },
  };
}

/** @param {boolean} isUnsaved @param {Refresh} refresh */
function keyLine(isUnsaved, refresh) {
  const about = t(
    'If the key file is lost, only this opens the store and its backups. Keep it in a password manager.',
    '如果密钥文件丢失，只有它能打开存储及其备份。请把它存入密码管理器。',
  );
  const reveal = (/** @type {HTMLElement} */ control) =>
    attempt(control, async () => {
      const key = await call('key');
      await refresh();
      const warning = t(
        'Whoever has it and the store, or a backup, can read everything. “memloft key import” takes it back.',
        '任何人拿到它和存储文件或备份，就能读取全部内容。可用 memloft key import 导入。',
      );
      const copy = button(t('Copy', '复制'), () =>
        navigator.clipboard.writeText(key).then(() => (copy.textContent = t('Copied', '已复制')), complain),
      );
      inform(
        t('Your recovery key', '你的恢复密钥'),
        h('div', 'recovery', h('p', '', warning), h('code', '', key), copy),
      );
    });
  const state = isUnsaved
    ? pill('busy', t('Not saved yet', '尚未保存'))
    : pill('good', t('Exported', '已导出'));
  const show = button(t('Show the key', '显示密钥'), reveal, {
    icon: 'key',
    class: isUnsaved ? 'button solid' : 'button',
  });
  return line(h('span', '', t('Recovery key', '恢复密钥'), state), about, show);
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

/** @param {Backup} backup @param {BackupCheck | undefined} check @param {Refresh} refresh */
function backupLine({ name, time, reason, bytes }, check, refresh) {
  const restore = async (/** @type {HTMLElement} */ control) => {
    const consequence = t(
      `Memories go back to ${moment(time)}. Settings, folders of notes and blocks stay as they are. The present state is backed up first, and memories that you deleted stay deleted.`,
      `记忆将回到 ${moment(time)} 的状态，设置、笔记文件夹和屏蔽保持不变。当前状态会先行备份，已删除的记忆不会恢复。`,
    );
    if (!(await confirmed(t('Restore this backup?', '恢复这个备份？'), consequence, t('Restore', '恢复'))))
      return;
    await attempt(control, async () => {
      const { dropped } = await job('restore', { name });
      await Promise.all([announceChange(), refresh()]);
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
  const verdict =
    check && (check.ok ? pill('good', t('Sound', '完好')) : pill('bad', t('Damaged', '已损坏')));
  const held = check?.ok && memories(check.memories ?? 0);
  const about = [held, REASONS[reason] ?? reason, size(bytes), check?.problem].filter(Boolean).join(' · ');
  return line(
    h('span', '', moment(time), verdict),
    about,
    check?.ok !== false && button(t('Restore', '恢复'), restore, { 'data-key': name }),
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
      await Promise.all([announceChange(), refresh()]);
      if (warnings.length) inform(t('Imported, with warnings', '已导入，但有以下提示'), warnings);
      return joined([
        t(`Imported ${memories(added)}`, `已导入 ${memories(added)}`),
        updated && t(`${updated} updated`, `${updated} 条已更新`),
        alreadyPresent && t(`${alreadyPresent} already here`, `${alreadyPresent} 条已存在`),
        forgotten && t(`${forgotten} left out because you deleted them`, `${forgotten} 条因曾被删除而跳过`),
      ]);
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
