/** Calls to the engine. */

import { t } from './words.js';

const LONGEST_PAUSE_MS = 500;
const BAD_INPUT = -32602;
let nextId = 1;

/** The engine is there, and says no: the memory has gone, for example. */
export class Refusal extends Error {}

/**
 * @param {string} method without its prefix, `panel_`
 * @param {object} [params]
 * @returns {Promise<any>}
 */
export async function call(method, params = {}) {
  const response = await fetch('rpc', {
    method: 'POST',
    headers: { 'Content-Type': 'application/json' },
    body: JSON.stringify({
      jsonrpc: '2.0',
      id: nextId++,
      method: `panel_${method}`,
      params: { ...params, language: t('en', 'zh') },
    }),
  }).catch(() => {
    throw new Error(
      t('memloft does not answer. Is it still running?', '无法连接 memloft，请确认它仍在运行。'),
    );
  });
  if (response.status === 401 || response.status === 403) {
    throw new Error(
      t('This page’s access has ended. Open the panel again.', '此页面的授权已失效，请重新打开面板。'),
    );
  }
  if (!response.ok) throw new Error(await response.text());
  const { result, error } = await response.json();
  if (error) throw new (error.code === BAD_INPUT ? Refusal : Error)(error.message);
  return result;
}

/**
 * Slow work runs beside the engine's queue, so that no recall waits for it.
 * @param {string} method
 * @param {object} [params]
 * @returns {Promise<any>}
 */
export async function job(method, params) {
  const { id } = await call(method, params);
  for (let pauseMs = 15; ; pauseMs = Math.min(LONGEST_PAUSE_MS, pauseMs * 1.15)) {
    const { done, result } = await call('job', { id });
    if (done) return result;
    await new Promise((resolve) => setTimeout(resolve, pauseMs));
  }
}
