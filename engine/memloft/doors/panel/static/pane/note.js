/** The section of a note around one line, and the notes that link to it. */

import { openNote } from '../address.js';
import { button, h, pathOf } from '../dom.js';
import { attempt } from '../outcomes.js';
import { call } from '../rpc.js';
import { number, t } from '../words.js';
import { head, livePage, part, quote } from './page.js';

/** @param {string} pathAndLine @param {() => void} close */
export function notePage(pathAndLine, close) {
  const colon = pathAndLine.lastIndexOf(':');
  const [path, line] = [pathAndLine.slice(0, colon), Number(pathAndLine.slice(colon + 1)) || 1];

  /** @param {import('../types.js').NoteSection} section */
  function draw({ trail, first, lines, linesInNote, backlinks, backlinkCount }) {
    const copy = button(t('Copy the path', '复制路径'), (control) =>
      attempt(control, () => navigator.clipboard.writeText(pathAndLine).then(() => t('Copied', '已复制'))),
    );
    const [range, all] = [`${number(first)}–${number(first + lines.length - 1)}`, number(linesInNote)];
    const links = backlinks.map((link) => {
      const from = `${link.path}:${link.line}`;
      return quote(link.text, () => openNote(from), from, pathOf(from));
    });
    return [
      head(close, h('span', { class: 'badge', 'data-category': 'notes' }, t('Note', '笔记'))),
      h('h2', '', trail.join(' › ') || path.split(/[\\/]/).at(-1)),
      h('code', '', pathAndLine),
      h(
        'div',
        'source',
        ...lines.map((text, offset) =>
          h(
            'div',
            { 'data-line': first + offset, class: first + offset === line ? 'hit' : undefined },
            h('span', '', text),
          ),
        ),
      ),
      h(
        'p',
        'hint',
        t(
          `Lines ${range} of ${all}. To change a note, edit its file.`,
          `第 ${range} 行，共 ${all} 行。如需修改，请直接编辑原文件。`,
        ),
      ),
      h('div', 'buttons', copy),
      part(
        t(`Links to this note (${backlinkCount})`, `链接到本笔记（${backlinkCount}）`),
        ...links,
        backlinkCount > links.length && h('p', 'hint', '…'),
      ),
    ];
  }

  return livePage(close, () => call('note', { path, line }), draw);
}
