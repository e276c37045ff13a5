/** How recall decides, and with which model. */

import { button, h, pill, whenChanged } from '../dom.js';
import { attempt, confirmed } from '../outcomes.js';
import { call } from '../rpc.js';
import { number, t } from '../words.js';
import { card, line, settingLine, store, switchLine } from './parts.js';
import { latestRecalls, testBox } from './why.js';

/** @import {Section, Status} from '../types.js' */
/** @import {Refresh} from './parts.js' */

/** @param {Refresh} refresh @returns {Section} */
export function recall(refresh) {
  const enabled = switchLine(
    'recall.enabled',
    t('Recall automatically', '自动召回'),
    t(
      'Give the agent what helps with a prompt, and nothing otherwise.',
      '只在有帮助时，把相关内容提供给智能体。',
    ),
    refresh,
  );
  const lines = [enabled, modeLine(refresh), eagernessLine(refresh)];
  const model = h('div');
  const showModel = whenChanged(model, (/** @type {Parameters<typeof modelLine>[0]} */ data) =>
    modelLine(data, refresh),
  );
  const [trial, recalls] = [testBox(), latestRecalls()];
  return {
    cards: [card('', '', ...lines.map((one) => one.element), model), trial.element, recalls.element],
    refresh: () => Promise.all([trial.refresh(), recalls.refresh()]),
    update({ settings, status }) {
      for (const one of lines) one.update(settings);
      const isOverruled = ['model', 'modelPath', 'embedding.enabled'].some(
        (key) => settings[key]?.source === 'process',
      );
      showModel({ ...status.model, texts: status.counts.memories + status.counts.chunks, isOverruled });
    },
  };
}

/** @param {Refresh} refresh */
function modeLine(refresh) {
  const modes = Object.entries({ hybrid: t('Hybrid', '混合'), classic: t('Classic', '经典') }).map(
    ([mode, name]) =>
      button(name, (control) => store(control, 'recall.mode', mode, refresh), { class: 'tab', value: mode }),
  );
  return settingLine(
    'recall.mode',
    t('Mode', '模式'),
    t(
      'Hybrid weighs words, meaning and context together. Classic leaves the context out.',
      '混合模式综合词语、语义和上下文；经典模式不考虑上下文。',
    ),
    h('div', 'segments', ...modes),
    (value) => modes.forEach((mode) => (mode.ariaPressed = String(mode.value === value))),
  );
}

/** @param {Refresh} refresh */
function eagernessLine(refresh) {
  const title = t('Eagerness', '积极程度');
  const slider = h('input', { type: 'range', min: 0, max: 1, step: 0.05, 'aria-label': title });
  const stored = h('output');
  let isMoving = false;
  slider.addEventListener('input', () => (isMoving = true));
  slider.addEventListener('change', async () => {
    if (slider.ariaBusy) return;
    // A key that is held down moves it again while the last value is being stored.
    for (let sent; sent !== slider.value;)
      await store(slider, 'recall.eagerness', Number((sent = slider.value)), refresh);
    isMoving = false;
    slider.value = stored.value;
  });
  return settingLine(
    'recall.eagerness',
    title,
    t(
      'Low stays silent unless it is sure. High recalls on a hint.',
      '越低越谨慎，有把握才召回；越高越主动，稍有线索就召回。',
    ),
    h('div', 'slider', slider, stored),
    (value) => {
      stored.value = value.toFixed(2);
      if (!isMoving) slider.value = value;
    },
  );
}

/** @param {Status['model'] & {texts: number, isOverruled: boolean}} model @param {Refresh} refresh */
function modelLine({ name, state, waiting, secondsLeft, texts, isOverruled }, refresh) {
  const states = {
    ready: pill('good', t('Ready', '就绪')),
    loading: pill('busy', t('Loading', '加载中')),
    embedding: pill('busy', t('Embedding', '生成向量中')),
    broken: pill('bad', t('Not working', '不可用')),
  };
  /** @param {HTMLElement} control @param {string | null} wanted */
  const use = (control, wanted) =>
    attempt(control, async () => {
      await call('use_model', { name: wanted });
      await refresh();
      return wanted ? '' : t('Model changed', '已切换模型'); // a banner follows a download
    });
  const download = t(
    'Unless it is on this machine already, 480 MB are downloaded from Hugging Face, of which 125 MB stay. You can cancel at any time. Your text never leaves the machine.',
    '如果本机还没有，会从 Hugging Face 下载 480 MB，最终占用 125 MB，可随时取消。你的内容不会离开本机。',
  );
  const turnOn = async (/** @type {HTMLElement} */ control) => {
    const question = t('Use the multilingual model?', '启用多语言模型？');
    if (await confirmed(question, download, t('Use it', '启用'), false)) await use(control, 'multilingual');
  };
  const attributes = { disabled: isOverruled, 'data-key': 'model' };
  const change = name
    ? button(t('Use the built-in one', '改用内置'), (control) => use(control, null), attributes)
    : button(t('Use the multilingual one', '启用多语言模型'), turnOn, attributes);
  const builtIn = t(
    'Built in: it matches words. A model also finds paraphrases and translations.',
    '内置：按词语匹配。启用模型后，换种说法或语言也能找到。',
  );
  const minutes = Math.ceil((secondsLeft ?? 0) / 60);
  const left = minutes ? t(`, about ${minutes} min left`, `，约剩 ${minutes} 分钟`) : '';
  const done = Math.max(0, texts - waiting);
  return [
    line(h('span', '', t('Model', '模型'), states[state]), name ?? builtIn, change),
    state === 'embedding' &&
      h(
        'label',
        'progress',
        h('progress', { max: texts, value: done }),
        `${number(done)} / ${number(texts)}${left}`,
      ),
  ];
}
