/** Deleting: the engine's dry run says what will go, and its answer says what went. */

import { h } from './dom.js';
import { attempt, confirmed, inform, tell } from './outcomes.js';
import { announceChange } from './pulse.js';
import { job } from './rpc.js';
import { counted, joined, memories, number, t } from './words.js';

/** @import {Forgot, Removed} from './types.js' */
/** @typedef {[title: string, texts: string[]][]} Groups */

const MOST_QUOTED = 50;
const FOR_GOOD = t(
  'It goes from the backups too. This cannot be undone.',
  '备份中的也会一并删除，无法撤销。',
);

/** @param {{text: string}[]} items */
const textsOf = (items) => items.map(({ text }) => text);

/** @param {Groups} groups */
function quoted(groups) {
  const sections = groups.map(
    ([title, texts]) =>
      texts.length > 0 &&
      h(
        'section',
        '',
        h('h3', '', title, h('span', 'count', number(texts.length))),
        ...texts.slice(0, MOST_QUOTED).map((text) => h('blockquote', 'summary', text)),
        texts.length > MOST_QUOTED && h('blockquote', '', '…'),
      ),
  );
  return h('div', { class: 'quoted', tabindex: 0 }, ...sections);
}

/** @param {Forgot} forgot */
function sorted({ ids, copies, removed }) {
  return {
    named: removed.filter(({ id }) => ids.includes(id)),
    copies: removed.filter(({ id }) => copies.includes(id)),
    versions: removed.filter(({ id }) => !ids.includes(id) && !copies.includes(id)),
  };
}

/** @param {Forgot} forgot @returns {Groups} */
function whatGoes(forgot) {
  const { named, copies, versions } = sorted(forgot);
  return [
    [t('Chosen', '所选记忆'), textsOf(named)],
    [t('Earlier versions', '历史版本'), textsOf(versions)],
    [t('Turns that said only the same', '只说了同样内容的对话轮次'), textsOf(copies)],
    [
      t('Words taken out of other turns', '从其他对话轮次中去掉的话'),
      forgot.trimmed.map(({ removed }) => removed.join(' ')),
    ],
  ];
}

/** @param {Forgot} forgot */
function whatWent(forgot) {
  const [{ named, copies, versions }, trimmed] = [sorted(forgot), forgot.trimmed.length];
  const parts = [
    memories(named.length),
    versions.length > 0 && counted(versions.length, 'earlier version', 'earlier versions', '个历史版本'),
    copies.length > 0 && counted(copies.length, 'copy', 'copies', '个副本'),
    trimmed > 0 &&
      counted(trimmed, 'passage of another turn', 'passages of other turns', '处其他轮次中的原话'),
  ];
  return t('Deleted ', '已删除 ') + joined(parts);
}

/** @param {{stillSaid?: Forgot['stillSaid'], notReached: Forgot['notReached']}} forgot */
function mentionLeftovers({ stillSaid = [], notReached }) {
  const items = [
    ...stillSaid.map(({ text, path, line }) => (path ? `${path}:${line} — ${text}` : text)),
    ...notReached.map(({ path, reason }) => `${path} — ${reason}`),
  ];
  if (items.length)
    inform(t('Deleted, but these may still say the same', '已删除，但以下位置可能仍有相同内容'), items);
}

/**
 * The control is not busy while the question is open, so that it can take the focus back.
 * @template {Forgot | Removed} Account
 * @param {HTMLElement} control
 * @param {object} steps
 * @param {(dryRun: boolean) => Promise<Account>} steps.run
 * @param {string} steps.question
 * @param {(account: Account) => Groups} steps.groups
 * @param {(account: Account) => string} steps.done
 * @param {(gone: string[]) => void} steps.onGone
 */
async function forget(control, { run, question, groups, done, onGone }) {
  const body = h('div', '', h('p', '', FOR_GOOD));
  if (!(await attempt(control, async () => body.append(quoted(groups(await run(true))))))) return;
  if (!(await confirmed(question, body, t('Delete', '删除')))) return;
  await attempt(control, async () => {
    const account = await run(false);
    const gone = account.removed.map(({ id }) => id);
    onGone(gone);
    await announceChange(gone);
    tell(done(account));
    mentionLeftovers(account);
  });
}

/** @param {HTMLElement} control @param {string[]} ids @param {(gone: string[]) => void} onGone */
export function forgetMemories(control, ids, onGone) {
  const many = memories(ids.length);
  return forget(control, {
    run: (dryRun) => job('forget', { ids, dryRun }),
    question:
      ids.length > 1 ? t(`Delete ${many}?`, `删除 ${many}？`) : t('Delete this memory?', '删除这条记忆？'),
    groups: whatGoes,
    done: whatWent,
    onGone,
  });
}

/** @param {HTMLElement} control @param {string} id @param {() => void} onGone */
export function forgetConversation(control, id, onGone) {
  return forget(control, {
    run: (dryRun) => /** @type {Promise<Removed>} */ (job('forget_conversation', { id, dryRun })),
    question: t('Forget this conversation?', '忘掉这段对话？'),
    groups: ({ removed, kept }) => [
      [t('Goes', '将被删除'), textsOf(removed)],
      [t('Stays, since it was also said elsewhere', '因在别处也说过而保留'), textsOf(kept)],
    ],
    done: ({ count }) => t(`Deleted ${memories(count)}`, `已删除 ${memories(count)}`),
    onGone,
  });
}
