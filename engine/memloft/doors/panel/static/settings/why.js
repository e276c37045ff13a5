/** Why something is or was recalled: a test box, and the latest real recalls. */

import { go, openConversation, openMemory, openNote, place } from '../address.js';
import { badge, button, entry, h, marked, pathOf, pill, reasonList, redraw, whenChanged } from '../dom.js';
import { failureState } from '../outcomes.js';
import { NO_PROJECT, projectPicker } from '../projects.js';
import { call } from '../rpc.js';
import { ago, counted, moment, percent, t } from '../words.js';
import { card, fetchInto } from './parts.js';

/** @import {Candidate, Explanation, Hit, PastRecall, RecalledItem} from '../types.js' */

/** @type {Record<string, string>} */
const OUTCOMES = {
  given: t('Given', '会提供'),
  blocked: t('Blocked', '已屏蔽'),
  muted: t('Muted', '已静默'),
  'other-project': t('Another project’s', '属于其他项目'),
  private: t('Private', '私密'),
  barred: t('Not wanted here', '此处不需要'),
  repeat: t('A repeat', '重复'),
  'no-room': t('Over the allowance', '超出额度'),
  outranked: t('Outranked', '不如其他结果'),
  'too-weak': t('Too weak', '不够强'),
};
/** @type {Record<string, string>} */
const PARTS = {
  rule: t('A rule', '规则'),
  pinned: t('Pinned', '已置顶'),
  'last-time': t('Last time', '上次的进展'),
  timeline: t('From that time', '那段时间的内容'),
  match: t('Goes with a match', '随匹配结果给出'),
};

/** The prompt and the project are in the address, and the result follows the store and its settings. */
export function testBox() {
  const result = h('div', { class: 'trial', 'aria-live': 'polite' });
  const newResult = () =>
    whenChanged(result, (/** @type {Explanation | null} */ found) => (found ? explained(found) : []));
  let [show, asked, prompt] = [newResult(), 0, ''];
  const example = t('Which port does our staging database use?', '我们的测试库用的是哪个端口？');
  const form = entry(t('Prompt to test', '要测试的提问'), example, t('Test', '测试'), async (typed) => {
    go({ prompt: typed });
    return false;
  });
  const picker = projectPicker(
    t('Project to ask in', '在哪个项目中提问'),
    [['', t('Outside any project', '不在任何项目中')]],
    (project) => go({ project }),
  );
  form.element.prepend(picker.element);

  async function refresh() {
    const [mine, now] = [++asked, place()];
    const project = now.project === NO_PROJECT ? '' : now.project;
    if (prompt !== now.prompt) form.input.value = prompt = now.prompt;
    picker.show(project);
    result.ariaBusy = 'true';
    try {
      const explanation = prompt ? await call('explain', { query: prompt, project }) : null;
      if (mine === asked) show(explanation);
    } catch (error) {
      if (mine !== asked) return;
      show = newResult();
      redraw(result, failureState(error, refresh));
    }
    if (mine === asked) result.ariaBusy = null;
  }

  const about = t(
    'See what the first prompt of a new conversation would be given, and why. Nothing is recorded.',
    '看看新对话的第一个提问会得到哪些内容，以及原因。测试不会留下记录。',
  );
  return { element: card(t('Try a prompt', '召回测试'), about, form.element, result), refresh };
}

export function latestRecalls() {
  const list = h('div', 'recalls');
  const none = h('p', 'hint', t('Nothing has been recalled yet.', '还没有召回过任何内容。'));
  const about = t(
    'What conversations were really given, and why. Prompts are not kept.',
    '对话实际得到了什么，以及原因。提问本身不会保存。',
  );
  return {
    element: card(t('Latest recalls', '最近的召回'), about, list),
    refresh: () =>
      fetchInto(list, 'recalls', (/** @type {PastRecall[]} */ recalls) =>
        recalls.length ? recalls.map(pastRecall) : [none],
      ),
  };
}

/** @param {string | null | undefined} id of a memory @param {string | null} [note] its path and line */
function opener(id, note) {
  const open = () => (note ? openNote(note) : openMemory(id ?? ''));
  return button(t('Open', '打开'), open, { class: 'link', 'data-key': note ?? id ?? '' });
}

/** @param {Hit} hit */
const originOf = ({ id, kind, category = '', project, path, line }) =>
  kind === 'memory'
    ? [badge(category), project && h('span', 'place', project), opener(id)]
    : [pathOf(`${path}:${line}`), opener(null, `${path}:${line}`)];

/** @param {Explanation} explanation */
function explained({ gate, candidates, notes, given }) {
  const verdict = given.length
    ? pill(
        'good',
        counted(given.length, 'text would be given', 'texts would be given', '条内容会提供给智能体'),
      )
    : pill('busy', t('It would stay silent', '不会提供任何内容'));
  const [sure, needed] = [percent(gate.confidence), percent(gate.threshold)];
  const best = t(
    `The best match is ${sure} sure to help, where ${needed} is needed`,
    `最佳匹配有帮助的把握为 ${sure}，需要 ${needed}`,
  );
  const others = given.filter(({ id }) => !candidates.some(({ hit }) => hit.id === id));
  return [
    h(
      'div',
      'verdict',
      h('div', 'meta', verdict, gate.confidence > 0 && h('span', '', best)),
      reasonList([...gate.reasons, ...notes]),
    ),
    ...candidates.toSorted((a, b) => Number(b.injected) - Number(a.injected)).map(candidate),
    others.length > 0 && h('h4', '', t('Given as well', '另外还会提供')),
    ...others.map((hit) =>
      h(
        'article',
        'also-given',
        h('div', 'meta', pill('good', PARTS[hit.part ?? ''] ?? ''), ...originOf(hit)),
        h('p', 'summary', hit.text),
      ),
    ),
  ];
}

/** @param {Candidate} candidate */
function candidate({ hit, bm25, cosine, coverage, reasons, injected, outcome, why }) {
  const figures = [
    [t('Score', '得分'), hit.score.toFixed(3)],
    ['BM25', bm25.toFixed(2)],
    [t('Vector', '向量'), cosine?.toFixed(2) ?? '–'],
    [t('Coverage', '覆盖率'), percent(coverage)],
  ];
  return h(
    'article',
    'candidate',
    h('div', 'meta', pill(injected ? 'good' : '', OUTCOMES[outcome] ?? outcome), ...originOf(hit)),
    h('p', 'summary', ...marked(hit.text, hit.highlights)),
    h('p', 'why', why),
    h(
      'details',
      '',
      h('summary', '', t('How it matched', '匹配详情')),
      h(
        'dl',
        'figures',
        ...figures.map(([name, value]) => h('div', '', h('dt', '', name), h('dd', '', value))),
      ),
      reasonList(reasons),
    ),
  );
}

/** @param {PastRecall} recall */
function pastRecall({ time, session, confidence, items }) {
  const isOnlyBriefing = items.every(({ briefed }) => briefed);
  const how = isOnlyBriefing
    ? t('the briefing only', '仅开场简报')
    : confidence === null
      ? t('the agent searched', '智能体主动搜索')
      : t(`automatic, ${percent(confidence)} sure`, `自动召回，把握 ${percent(confidence)}`);
  const conversation = button(t('Read the conversation', '查看对话'), () => openConversation(session), {
    class: 'link',
    title: session,
  });
  const when = h('time', { title: moment(time) }, ago(time));
  return h(
    'article',
    'past',
    h('div', 'meta', when, '·', h('span', '', how), conversation),
    ...items.map(recalledItem),
  );
}

/** @param {RecalledItem} item */
function recalledItem({ id, place: note, text, score, reasons, briefed }) {
  return h(
    'div',
    'recalled',
    h('p', 'summary', text ?? t('(The note has changed since.)', '（该笔记后来已有改动。）')),
    h(
      'div',
      'meta',
      !briefed && `${t('Score', '得分')} ${score.toFixed(3)}`,
      note && pathOf(note),
      reasonList(reasons),
      opener(id, note),
    ),
  );
}
