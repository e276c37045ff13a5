/** Why something is or was recalled: a test box, and the latest real recalls. */

import { badge, button, h, marked, redraw } from '../dom.js';
import { attempt } from '../outcomes.js';
import { call } from '../rpc.js';
import { ago, moment, percent, t } from '../words.js';
import { card, entry, fetchInto, pill } from './parts.js';

/** @import {Candidate, Explanation, PastRecall, RecalledItem} from '../types.js' */

export function testBox() {
  const result = h('div', { class: 'trial', 'aria-live': 'polite' });
  const example = t('Which port does our staging database use?', '我们的测试库用的是哪个端口？');
  const form = entry(
    t('Prompt to test', '要测试的提问'),
    example,
    t('Test', '测试'),
    async (query, control) => {
      await attempt(control, async () => redraw(result, ...explained(await call('explain', { query }))));
      return false;
    },
  );
  const about = t(
    'See what a new conversation would be given, besides pinned memories. Nothing is recorded.',
    '看看除置顶的记忆外，新对话还会得到哪些内容。测试不会留下记录。',
  );
  return card(t('Try a prompt', '召回测试'), about, form.element, result);
}

export function latestRecalls() {
  const list = h('div', 'recalls');
  const none = h('p', 'hint', t('Nothing has been recalled yet.', '还没有召回过任何内容。'));
  void fetchInto(list, 'recalls', (/** @type {PastRecall[]} */ recalls) =>
    recalls.length ? recalls.map(pastRecall) : [none],
  );
  const about = t(
    'What conversations were really given, and why. Prompts are not kept.',
    '对话实际得到了什么，以及原因。提问本身不会保存。',
  );
  return card(t('Latest recalls', '最近的召回'), about, list);
}

/** @param {string[]} reasons */
const reasonList = (reasons) => h('ul', 'reasons', ...reasons.map((reason) => h('li', '', reason)));

/** @param {string} id */
const opener = (id) => button(t('Open', '打开'), () => location.replace(`#list/${id}`), { class: 'link' });

/** @param {string} place */
const pathOf = (place) => h('span', 'place path', h('bdi', '', place));

/** @param {Explanation} explanation */
function explained({ gate, candidates, notes }) {
  const count = candidates.filter((candidate) => candidate.injected).length;
  const verdict = count
    ? pill('good', t(`${count} would be injected`, `会注入 ${count} 条`))
    : pill('busy', t('It would stay silent', '不会注入'));
  const [sure, needed] = [percent(gate.confidence), percent(gate.threshold)];
  return [
    h(
      'div',
      'verdict',
      h('div', 'meta', verdict, t(`${sure} sure, where ${needed} is needed`, `把握 ${sure}，门槛 ${needed}`)),
      reasonList([...gate.reasons, ...notes]),
    ),
    ...candidates.map(candidate),
  ];
}

/** @param {Candidate} candidate */
function candidate({ hit, bm25, cosine, coverage, reasons, injected }) {
  const figures = [
    [t('Score', '得分'), hit.score.toFixed(3)],
    ['BM25', bm25.toFixed(2)],
    [t('Vector', '向量'), cosine?.toFixed(2) ?? '–'],
    [t('Coverage', '覆盖率'), percent(coverage)],
  ];
  const outcome = injected ? pill('good', t('Injected', '注入')) : h('span', 'pill', t('Left out', '不注入'));
  const origin = hit.category ? [badge(hit.category), opener(hit.id)] : [pathOf(`${hit.path}:${hit.line}`)];
  return h(
    'article',
    'candidate',
    h('div', 'meta', outcome, ...origin),
    h('p', 'summary', ...marked(hit.text, hit.highlights)),
    h(
      'dl',
      'figures',
      ...figures.map(([name, value]) => h('div', '', h('dt', '', name), h('dd', '', value))),
    ),
    reasonList(reasons),
  );
}

/** @param {PastRecall} recall */
function pastRecall({ time, session, confidence, items }) {
  const isOnlyPinned = items.every(({ pinned }) => pinned);
  const how =
    confidence === null
      ? t('the agent searched', '智能体主动搜索')
      : isOnlyPinned
        ? t('pinned memories only', '仅置顶的记忆')
        : t(`automatic, ${percent(confidence)} sure`, `自动召回，把握 ${percent(confidence)}`);
  const conversation = h('span', { title: session }, t('conversation ', '对话 '), session.slice(-8));
  const when = h('time', { title: moment(time) }, ago(time));
  return h(
    'article',
    'past',
    h('div', 'meta', when, '·', h('span', '', how), '·', conversation),
    ...items.map(recalledItem),
  );
}

/** @param {RecalledItem} item */
function recalledItem({ id, place, text, score, reasons }) {
  return h(
    'div',
    'recalled',
    h('p', 'summary', text ?? t('(The note has changed since.)', '（该笔记后来已有改动。）')),
    h('div', 'meta', `${t('Score', '得分')} ${score.toFixed(3)}`, place && pathOf(place), id && opener(id)),
    reasonList(reasons),
  );
}
