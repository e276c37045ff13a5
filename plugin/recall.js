/** Automatic recall: at most one more message on a turn's first step. */

import { isSubagent } from './conversations.js';
import { within } from './deadline.js';
import { isTyped, recallMessage, textOf } from './messages.js';
import { messageOf } from './notices.js';

/** @import { Decision, Message, Session, SessionEvent, Step } from './host.js' */

// An engine's first recall also waits for Python, a first index and a model.
const COLD_START_FACTOR = 3;

export class Recall {
  #services;
  #deadlineMs;
  #warmSinceExit = -1;
  /** @type {WeakMap<Session, {message: string, recall: unknown}>} Handed to the host, not yet in its log. */
  #offered = new WeakMap();
  /** @type {WeakSet<Session>} Compacted while the engine could not be told. */
  #compactedUnheard = new WeakSet();

  /**
   * @param {import('./index.js').Services} services
   * @param {number} deadlineMs
   */
  constructor(services, deadlineMs) {
    this.#services = services;
    this.#deadlineMs = deadlineMs;
  }

  /**
   * @param {Step} step
   * @param {() => Promise<Decision>} next
   * @returns {Promise<Decision>}
   */
  async beforeStep(step, next) {
    const decision = await next();
    if (decision.kind !== 'enter' || step.step !== 1) return decision;
    try {
      const message = await this.#recall(step);
      return message ? { ...decision, messages: [...decision.messages, message] } : decision;
    } catch (error) {
      // An exception here would fail the user's turn.
      if (!step.signal?.aborted) this.#services.notify(`This turn has no recall. ${messageOf(error)}`);
      return decision;
    }
  }

  /** @param {Session} session @param {SessionEvent} event */
  observe(session, event) {
    const offer = this.#offered.get(session);
    if (event.type === 'user/message' && event.data.id === offer?.message) {
      this.#offered.delete(session);
    } else if (event.type === 'turn/end' && offer) {
      // The turn was cancelled or blocked before the message was logged.
      this.#offered.delete(session);
      this.#retract(offer.recall);
    } else if (event.type === 'compaction/end' && !event.data.error && !isSubagent(session)) {
      this.#reportCompaction(session);
    }
  }

  /** @param {Step} step @returns {Promise<Message | undefined>} */
  async #recall({ agent: { session }, messages, signal }) {
    const { engine, conversations } = this.#services;
    const typed = messages.filter(isTyped);
    if (isSubagent(session) || !typed[0]) return undefined;
    const prompt = textOf(...typed);
    if (!prompt) return undefined;
    if (this.#compactedUnheard.delete(session)) this.#reportCompaction(session);

    const deadlineMs = this.#deadlineMs * (this.#warmSinceExit === engine.exits ? 1 : COLD_START_FACTOR);
    this.#warmSinceExit = engine.exits;
    const caller = { ...conversations.caller(session), turn: typed[0].id };
    const answer = engine.call('recall', { prompt, ...caller, waitMs: Math.floor(deadlineMs / 2) });
    const { text, id } = await within(answer, deadlineMs, signal).catch((error) => {
      answer.then((late) => late.text && this.#retract(late.id)).catch(() => {});
      throw error;
    });
    if (typeof text !== 'string') throw new Error("The engine's answer has no text.");
    if (!text) return undefined;
    const message = recallMessage(session, text);
    this.#offered.set(session, { message: message.id, recall: id });
    return message;
  }

  /** @param {unknown} id a recall that the engine counts as shown, though the model never saw it */
  #retract(id) {
    const { engine, notify } = this.#services;
    engine
      .call('retract', { id })
      .catch((error) => notify(`An unused recall still counts. ${messageOf(error)}`));
  }

  /** @param {Session} session */
  #reportCompaction(session) {
    this.#services.engine
      .call('compacted', { session: session.id })
      .catch(() => this.#compactedUnheard.add(session));
  }
}
