/** Text, numbers and times in the reader's language. */

import { isChinese } from './surroundings.js';

const LOCALE = isChinese ? 'zh-CN' : navigator.language.startsWith('en') ? navigator.language : 'en';
const DAY_MS = 86_400_000;
const numbers = new Intl.NumberFormat(LOCALE);
const relative = new Intl.RelativeTimeFormat(LOCALE, { numeric: 'auto' });
const dates = new Intl.DateTimeFormat(LOCALE, { dateStyle: 'medium' });
const moments = new Intl.DateTimeFormat(LOCALE, { dateStyle: 'medium', timeStyle: 'short' });

/** Each text is written with its translation, so that neither can be missing. @param {string} english @param {string} chinese */
export const t = (english, chinese) => (isChinese ? chinese : english);

/** @type {Record<string, string>} */
export const CATEGORIES = {
  preference: t('Preference', '偏好'),
  project: t('Project', '项目'),
  environment: t('Environment', '环境'),
  fact: t('Fact', '事实'),
  plan: t('Plan', '计划'),
  person: t('Person', '人物'),
  conversation: t('Conversation', '对话'),
  uncategorized: t('Uncategorized', '未分类'),
};

/** @param {string} category */
export const categoryName = (category) => CATEGORIES[category] ?? category;

/** @param {number} value */
export const number = (value) => numbers.format(value);

/** @param {number} share */
export const percent = (share) => `${Math.round(share * 100)}%`;

/** @param {number} count @param {string} one @param {string} many @param {string} chinese with its measure word */
export const counted = (count, one, many, chinese) =>
  `${number(count)} ${t(count === 1 ? one : many, chinese)}`;

/** @param {number} count */
export const memories = (count) => counted(count, 'memory', 'memories', '条记忆');

/** @param {number} bytes */
export const size = (bytes) =>
  bytes < 1e6 ? `${Math.ceil(bytes / 1e3)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;

/** @param {string} time */
export const moment = (time) => moments.format(new Date(time));

/** @param {string} time */
export function ago(time) {
  const then = new Date(time);
  const minutes = Math.floor((Date.now() - then.getTime()) / 60_000);
  const days = Math.round((new Date().setHours(0, 0, 0, 0) - new Date(time).setHours(0, 0, 0, 0)) / DAY_MS);
  if (minutes < -1 || days > 6) return dates.format(then);
  if (minutes < 1) return t('just now', '刚刚');
  if (minutes < 60) return relative.format(-minutes, 'minute');
  return days ? relative.format(-days, 'day') : relative.format(-Math.floor(minutes / 60), 'hour');
}

/** @param {(string | false | 0 | null | undefined)[]} parts */
export const joined = (parts) => parts.filter(Boolean).join(t(', ', '，'));
