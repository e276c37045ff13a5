/** The form that edits a memory or a rule. It neither loses what was typed nor overwrites a newer text unasked. */

import { button, h, whenChanged } from '../dom.js';
import { attempt, confirmed } from '../outcomes.js';
import { announceChange } from '../pulse.js';
import { call } from '../rpc.js';
import { t } from '../words.js';

/** @typedef {{id: string, text: string, tags?: string[]}} Edited */

const MASK = '[redacted]';
/** @type {Map<string, {text: string, tags: string, from: Edited}>} Edits that were neither saved nor given up. */
const drafts = new Map();
addEventListener('beforeunload', (event) => drafts.size && event.preventDefault());

/** @param {string} id */
export const hasDraft = (id) => drafts.has(id);

/**
 * @param {Edited} memory without `tags`, they are not offered
 * @param {(id?: string) => unknown} onEnd with the id of what was saved
 */
export function editor(memory, onEnd) {
  const draft = drafts.get(memory.id);
  const from = draft?.from ?? memory;
  const oldTags = from.tags?.join(', ') ?? '';
  const text = h(
    'textarea',
    { rows: from.tags ? 8 : 3, required: true, 'data-key': 'text' },
    draft?.text ?? from.text,
  );
  const tags = h('input', {
    value: draft?.tags ?? oldTags,
    placeholder: t('Comma-separated', '用逗号分隔'),
    'data-key': 'tags',
  });
  const submit = h('button', { class: 'button solid', 'data-key': 'save' }, t('Save', '保存'));
  const isChanged = () => text.value !== from.text || tags.value !== oldTags;

  /** @param {string} [id] */
  function end(id) {
    drafts.delete(memory.id);
    return onEnd(id);
  }

  /** @param {HTMLElement} control @param {Edited} over the version that the user knows of */
  async function save(control, over) {
    const typed = text.value;
    const isSaved = await attempt(control, async () => {
      const stored = await call('edit', {
        id: over.id,
        ...(typed !== over.text &&
          (typed !== from.text || over !== from) && { text: typed, ifText: over.text }),
        ...(tags.value !== oldTags && { tags: [tags.value] }),
      });
      await announceChange();
      end(stored.id);
      return stored.text.split(MASK).length > typed.split(MASK).length
        ? t('Saved, without what looks like a secret', '已保存，疑似密码或密钥的部分已隐去')
        : t('Saved', '已保存');
    });
    if (!isSaved) await announceChange(); // which fetches a newer text, if that was the cause
  }

  async function giveUp() {
    const loss = t('What you typed has not been saved.', '你输入的内容尚未保存。');
    if (
      !isChanged() ||
      (await confirmed(t('Discard this edit?', '放弃这次修改？'), loss, t('Discard', '放弃')))
    )
      end();
  }

  const conflict = h('div', { class: 'callout conflict', role: 'status' });
  const showNewer = whenChanged(conflict, (/** @type {Edited | null} */ newer) =>
    newer
      ? [
          h('strong', '', t('It was changed elsewhere, and now says:', '它已在别处被修改，现在的内容是：')),
          h('p', '', newer.text),
          button(t('Replace that with mine', '用我的内容覆盖'), (control) => save(control, newer)),
        ]
      : [],
  );
  const element = h(
    'form',
    'editor',
    draft && h('p', 'callout', t('This edit has not been saved yet.', '这次修改尚未保存。')),
    conflict,
    h('label', '', h('span', '', t('Text', '内容')), text),
    from.tags && h('label', '', h('span', '', t('Tags', '标签')), tags),
    h(
      'div',
      'buttons',
      submit,
      button(t('Cancel', '取消'), () => end()),
    ),
    h('p', 'hint', t('The old text stays in the history.', '原内容会保留在历史版本中。')),
  );
  element.addEventListener('input', () => {
    if (isChanged()) drafts.set(memory.id, { text: text.value, tags: tags.value, from });
    else drafts.delete(memory.id);
  });
  element.addEventListener('submit', (event) => {
    event.preventDefault();
    void save(submit, from);
  });
  element.addEventListener('keydown', (event) => {
    if (event.key === 'Enter' && (event.ctrlKey || event.metaKey)) element.requestSubmit();
    if (event.key !== 'Escape') return;
    event.stopPropagation();
    event.preventDefault(); // or the same key press would close the question too
    if (!event.isComposing) void giveUp();
  });
  return {
    element,
    /** @param {Edited} current */
    compareWith: ({ id, text: now }) =>
      showNewer(now === from.text && id === from.id ? null : { id, text: now }),
  };
}
