/** What the user must do before there can be an engine. Few users see stderr, so it is also said in the chat. */

import { isSubagent } from '../conversations.js';
import { isTyped, recallMessage, textOf } from '../messages.js';

/** @import { Decision, Step } from '../host.js' */
/** @typedef {{en: string, zh: string}} Advice It names no path, since a guest may be the one who reads it. */

const RELAY = {
  en: 'Notice from memloft, the memory plugin. Answer the user as usual, then pass this on once, word for word:',
  zh: '来自记忆插件 memloft 的通知。请照常回答用户，然后把下面这段话原样转告一次：',
};

export class SetUpError extends Error {
  /** @param {Advice} advice @param {string} [message] */
  constructor(advice, message = advice.en) {
    super(message);
    this.advice = advice;
  }
}

/** @param {string[]} found the Pythons that do not fit @returns {Advice} */
export function noPython(found, platform = process.platform) {
  /** @type {Partial<Record<string, string>>} */
  const commands = {
    win32: 'winget install Python.Python.3.13 --architecture x64',
    darwin: 'brew install python@3.13',
  };
  const command = commands[platform];
  const how = command
    ? {
        en: `Run \`${command}\`, or get 3.13 from python.org`,
        zh: `请运行 \`${command}\`，或从 python.org 安装 3.13`,
      }
    : {
        en: 'Install one with its venv module (python3-venv on Debian and Ubuntu), or install uv',
        zh: '请安装其中一个版本及其 venv 模块（Debian 和 Ubuntu 上是 python3-venv），或安装 uv',
      };
  const [en, zh] = found.length
    ? [` (found only ${found.join(', ')})`, `（只找到 ${found.join('、')}）`]
    : ['', ''];
  return {
    en: `Memory is off: memloft needs Python 3.11 to 3.14${en}. ${how.en}, then restart DSH.`,
    zh: `记忆功能尚未启用：memloft 需要 Python 3.11 至 3.14${zh}。${how.zh}，然后重启 DSH。`,
  };
}

/** @type {Advice} */
export const INSTALL_FAILED = {
  en:
    "Memory is off: memloft's engine could not be installed, and /memory shows why. If PyPI is hard to reach, " +
    'choose a mirror with `pip config set global.index-url URL`, or set HTTPS_PROXY. Then restart DSH.',
  zh:
    '记忆功能尚未启用：memloft 的引擎安装失败，输入 /memory 可查看原因。如果难以访问 PyPI，' +
    '请用 `pip config set global.index-url 镜像地址` 选择镜像，或设置 HTTPS_PROXY，然后重启 DSH。',
};

/** Adds each piece of advice to one turn, in the language of its prompt. The host shows only what the model says. */
export class Adviser {
  #engine;
  /** @type {Set<string>} */
  #given = new Set();

  /** @param {{advice: Advice | undefined}} engine */
  constructor(engine) {
    this.#engine = engine;
  }

  /** @param {Step} step @param {Decision} decision @returns {Decision} */
  addTo({ agent: { session }, messages, step }, decision) {
    const { advice } = this.#engine;
    if (!advice || this.#given.has(advice.en) || decision.kind !== 'enter' || step !== 1) return decision;
    const prompt = textOf(...messages.filter(isTyped));
    if (!prompt || isSubagent(session)) return decision;
    this.#given.add(advice.en);
    const language = /\p{Script=Han}/u.test(prompt) ? 'zh' : 'en';
    const message = recallMessage(session, `${RELAY[language]}\n${advice[language]}`);
    message.source &&= { ...message.source, summary: advice[language] };
    return { ...decision, messages: [...decision.messages, message] };
  }
}
