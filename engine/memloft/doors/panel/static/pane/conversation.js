/** A conversation turn by turn: what was kept of each, and what was recalled into it and why. */

import { NOTHING_OPEN, go, openNote } from '../address.js';
import { button, h, reasonList } from '../dom.js';
import { forgetConversation } from '../forgetting.js';
import { call } from '../rpc.js';
import { counted, moment, t } from '../words.js';
import { head, livePage, memoryQuote, quote } from './page.js';

/** @import {Exchange, Given} from '../types.js' */

/** @param {string} id @param {() => void} close */
export function conversationPage(id, close) {
  /** @param {Exchange[]} exchanges */
  function draw(exchanges) {
    const leave = () => {
      close();
      go({ conversation: '', ...NOTHING_OPEN }, true);
    };
    const forget = button(
      t('Forget it all…', '全部忘掉…'),
      (control) => forgetConversation(control, id, leave),
      {
        class: 'button danger',
        icon: 'delete',
      },
    );
    const project = exchanges.find(({ kept }) => kept?.project)?.kept?.project;
    const about = [project, counted(exchanges.length, 'turn', 'turns', '轮')].filter(Boolean).join(' · ');
    return [
      head(close, h('h2', '', t('A conversation', '一段对话'))),
      h('div', 'spread', h('p', 'hint', about, h('br'), h('code', '', id)), forget),
      h('ol', 'timeline', ...exchanges.map(exchange)),
    ];
  }

  return livePage(close, () => call('turns', { id }), draw);
}

/** @param {Exchange} exchange */
function exchange({ time, kept, recalled, whySilent }) {
  const nothingKept = h('p', 'hint', t('Nothing was kept of this turn.', '这一轮没有留下记录。'));
  const given = counted(
    recalled.length,
    'text was recalled into it',
    'texts were recalled into it',
    '条内容被召回到这一轮',
  );
  return h(
    'li',
    '',
    h('div', 'meta', h('time', '', moment(time))),
    kept ? memoryQuote(kept) : nothingKept,
    recalled.length > 0
      ? h('details', 'given', h('summary', '', given), ...recalled.map(recalledText))
      : whySilent &&
          h(
            'details',
            'given silent',
            h('summary', '', t('Nothing was recalled', '没有召回内容')),
            reasonList([whySilent]),
          ),
  );
}

/** @param {Given} given */
function recalledText({ id, place, text, reasons }) {
  const gone = h('p', 'hint', t('(It has been deleted since.)', '（后来已被删除。）'));
  const source = place
    ? quote(place, () => openNote(place), place)
    : id && text
      ? memoryQuote({ id, text })
      : gone;
  return h('div', '', source, reasonList(reasons));
}
