/** Picks what the user typed and the final reply out of a session's events. */

import { isSubagent } from './conversations.js';
import { isTyped, textOf } from './messages.js';

/** @import { Message, Session, SessionEvent } from './host.js' */
/** @typedef {{message: Message, time: number}} Utterance */

export class Capture {
  #services;
  /** @type {WeakMap<Session, {prompts: Utterance[], reply?: Utterance}>} */
  #turns = new WeakMap();

  /** @param {import('./index.js').Services} services */
  constructor(services) {
    this.#services = services;
  }

  /** @param {Session} session @param {SessionEvent} event */
  observe(session, event) {
    if (isSubagent(session)) return;
    if (event.type === 'turn/start') this.#turns.set(session, { prompts: [] });
    const turn = this.#turns.get(session);
    if (!turn) return;

    if (event.type === 'user/message' && isTyped(event.data)) {
      turn.prompts.push({ message: event.data, time: event.time });
    } else if (event.type === 'assistant/message') {
      const { message } = event.data;
      const isStep = message.content.some((block) => block.type === 'tool-call');
      turn.reply = isStep ? undefined : { message, time: event.time };
    } else if (event.type === 'turn/end') {
      // Only now does the engine know whether the turn saved, forgot or was shown a secret.
      this.#turns.delete(session);
      for (const prompt of turn.prompts) this.#send(session, 'user', prompt);
      if (turn.reply && event.data.reason?.kind === 'completed') this.#send(session, 'assistant', turn.reply);
    }
  }

  /** @param {Session} session @param {'user' | 'assistant'} role @param {Utterance} utterance */
  #send(session, role, { message, time }) {
    const caller = this.#services.conversations.caller(session);
    const text = textOf(message);
    // A turn that answers no typed prompt, such as a scheduled one, is not the user's conversation.
    if (text && caller.turn)
      this.#services.outbox.add({ ...caller, role, text, time: new Date(time).toISOString() });
  }
}
