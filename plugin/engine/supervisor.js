/** Keeps an engine running, and knows why when there is none. */

import { setTimeout as sleep } from 'node:timers/promises';

import { messageOf } from '../notices.js';
import { SetUpError } from './advice.js';
import { Connection } from './connection.js';

const TIMING = {
  firstRestartMs: 250,
  longestRestartMs: 60_000,
  // An engine that ran this long was healthy, so its crash starts the back-off afresh.
  healthyMs: 30_000,
  // Calls wait for a restart that is this near, and fail at once otherwise.
  nearRestartMs: 1000,
  // Looking again may mean downloading again, so it is rare.
  searchAgainMs: 5 * 60_000,
  silenceMs: 120_000,
};

/**
 * Finds or installs the engine.
 * @callback Locate
 * @param {(activity: string) => void} onSlowWork
 * @param {AbortSignal} signal
 * @returns {Promise<{command: string[], hint?: string}>}
 */

export class Supervisor {
  #locate;
  #notify;
  #timing;
  #stopping = new AbortController();
  /** @type {Connection | undefined} */
  #connection;
  /** @type {string | undefined} Why there is no engine. */
  #trouble;
  /** @type {string | undefined} */
  #hint;
  /** @type {(() => void)[] | undefined} Calls waiting for an imminent start; undefined when none is. */
  #waiting = [];
  /** How many engine processes have ended. */
  exits = 0;
  /** @type {import('./advice.js').Advice | undefined} What the user must do before there can be an engine. */
  advice;

  /**
   * @param {Locate} locate
   * @param {import('../notices.js').Notify} notify
   * @param {Partial<typeof TIMING>} [timing]
   */
  constructor(locate, notify, timing) {
    this.#locate = locate;
    this.#notify = notify;
    this.#timing = { ...TIMING, ...timing };
  }

  start() {
    void this.#keepRunning();
  }

  /** @param {number} graceMs how long the engine gets to exit by itself */
  async stop(graceMs) {
    this.#stopping.abort();
    this.#trouble = 'The host is closing.';
    this.#releaseCalls();
    await this.#connection?.close(graceMs);
  }

  /**
   * @param {string} method
   * @param {object} params
   * @returns {Promise<any>}
   */
  async call(method, params) {
    const waiting = this.#waiting;
    if (waiting) await new Promise((resolve) => waiting.push(() => resolve(undefined)));
    if (!this.#connection) throw new Error(this.#trouble);
    return this.#connection.call(method, params);
  }

  /** The engine's state, for the user. */
  describe() {
    if (this.#connection?.answered) return ['The engine is running.', this.#hint].filter(Boolean).join(' ');
    return this.#trouble ?? 'The engine is starting.';
  }

  async #keepRunning() {
    const { signal } = this.#stopping;
    const { firstRestartMs, longestRestartMs, healthyMs, nearRestartMs, searchAgainMs } = this.#timing;
    let crashes = 0;
    while (!signal.aborted) {
      let pauseMs = searchAgainMs;
      try {
        const { command, hint } = await this.#locate((activity) => this.#report(activity), signal);
        signal.throwIfAborted();
        this.#hint = hint;
        this.advice = undefined;
        const started = Date.now();
        const reason = await this.#runOnce(command);
        if (Date.now() - started >= healthyMs) crashes = 0;
        pauseMs = Math.min(firstRestartMs * 2 ** crashes++, longestRestartMs);
        this.#report(`${reason} It will be started again.`);
      } catch (error) {
        this.advice = error instanceof SetUpError ? error.advice : undefined;
        this.#report(messageOf(error));
      }
      if (pauseMs <= nearRestartMs && !signal.aborted) this.#waiting = [];
      await sleep(pauseMs, undefined, { signal }).catch(() => {});
    }
  }

  /** @param {string[]} command */
  async #runOnce(command) {
    this.#connection = new Connection(command, this.#notify, this.#timing.silenceMs);
    this.#trouble = undefined;
    this.#releaseCalls();
    const reason = await this.#connection.ended;
    this.#connection = undefined;
    this.exits++;
    return reason;
  }

  /** @param {string} trouble */
  #report(trouble) {
    if (this.#stopping.signal.aborted) return;
    this.#trouble = trouble;
    this.#notify(trouble);
    this.#releaseCalls();
  }

  #releaseCalls() {
    for (const release of this.#waiting ?? []) release();
    this.#waiting = undefined;
  }
}
