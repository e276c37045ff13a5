/** Captures on their way to the engine. They wait in memory only, since a file would not be encrypted. */

import { finishes } from './deadline.js';
import { BadInputError } from './engine/connection.js';
import { messageOf } from './notices.js';

const FIRST_RETRY_MS = 5000;
const LONGEST_RETRY_MS = 60_000;
const MAX_CAPTURES = 2000;
// The engine answers in order, so a capture that waited out another process's long write would hold up recalls.
const LOCK_WAIT_MS = 1000;

export class Outbox {
  #engine;
  #notify;
  /** @type {Set<object>} Oldest first. */
  #captures = new Set();
  /** @type {Promise<void> | undefined} */
  #sending;
  /** @type {NodeJS.Timeout | undefined} */
  #retry;
  #failures = 0;
  #lastFailure = '';
  #lastAdded = 0;
  #draining = false;

  /**
   * @param {Pick<import('./engine/supervisor.js').Supervisor, 'call'>} engine
   * @param {import('./notices.js').Notify} notify
   */
  constructor(engine, notify) {
    this.#engine = engine;
    this.#notify = notify;
  }

  /** @param {object} capture */
  add(capture) {
    if (this.#captures.size >= MAX_CAPTURES) {
      this.#notify(`${MAX_CAPTURES} captures are waiting for the engine, so new ones are dropped.`);
      return;
    }
    this.#captures.add(capture);
    this.#lastAdded = Date.now();
    if (!this.#retry) this.#sending ??= this.#sendInOrder();
  }

  /**
   * Wait for captures in flight, until `ms` after the newest came. However often the host asks, a slow
   * engine costs a turn that time once.
   * @param {number} ms
   */
  async settle(ms) {
    const remaining = this.#lastAdded + ms - Date.now();
    if (this.#sending && remaining > 0) await finishes(this.#sending, remaining);
  }

  /**
   * Send what is waiting without its pause, so that a later call does not overtake it.
   * @param {number} ms
   */
  async catchUp(ms) {
    if (this.#retry) this.#retryNow();
    if (this.#sending) await finishes(this.#sending, ms);
  }

  /**
   * The last try. All go at once, so one that fails does not take the rest with it; the engine stores a
   * repeated capture once.
   * @param {number} ms
   */
  async drain(ms) {
    this.#draining = true;
    clearTimeout(this.#retry);
    await finishes(Promise.all([...this.#captures].map((capture) => this.#deliver(capture))), ms);
  }

  /** What is waiting and why, for the user; empty when nothing is. */
  describe() {
    const { size } = this.#captures;
    if (size === 0) return '';
    const count = size === 1 ? '1 capture is' : `${size} captures are`;
    return `${count} not stored yet.${this.#lastFailure && ` Last failure: ${this.#lastFailure}`}`;
  }

  async #sendInOrder() {
    for (const capture of this.#captures) {
      const done = await this.#deliver(capture);
      if (this.#draining) break;
      if (!done) {
        this.#retryLater();
        break;
      }
    }
    this.#sending = undefined;
  }

  #retryLater() {
    const pauseMs = Math.min(FIRST_RETRY_MS * 2 ** this.#failures++, LONGEST_RETRY_MS);
    this.#retry = setTimeout(() => this.#retryNow(), pauseMs).unref();
  }

  #retryNow() {
    clearTimeout(this.#retry);
    this.#retry = undefined;
    this.#sending = this.#sendInOrder();
  }

  /** @param {object} capture @returns {Promise<boolean>} false if it is worth another try */
  async #deliver(capture) {
    try {
      await this.#engine.call('capture', this.#draining ? capture : { ...capture, waitMs: LOCK_WAIT_MS });
    } catch (error) {
      if (!(error instanceof BadInputError)) {
        this.#lastFailure = messageOf(error);
        return false;
      }
      this.#notify(`A capture was refused. ${error.message}`);
    }
    this.#captures.delete(capture);
    this.#failures = 0;
    if (this.#captures.size === 0) this.#lastFailure = '';
    return true;
  }
}
