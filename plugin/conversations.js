/** Who is calling: a session's turn, its folder and, for a subagent, the conversation that it serves. */

import { isTyped } from './messages.js';

/** @import { Context, Session, SessionEvent } from './host.js' */

/**
 * @typedef {object} Conversation
 * @property {string | undefined} parent a subagent's nearest ancestor that is not one
 * @property {string | undefined} turn id of the typed prompt that is being answered
 * @property {boolean} typed whether that prompt was typed in the running turn
 * @property {Map<string, string | undefined>} delegated the turn that each subagent works for
 */

/** @param {Session} session `parentSession` is no sign of one: forks have it too. */
export function isSubagent(session) {
  return session.header.origin === 'subagent';
}

export class Conversations {
  #ctx;
  /** @type {Map<string, Conversation>} */
  #known = new Map();

  /** @param {Context} ctx */
  constructor(ctx) {
    this.#ctx = ctx;
  }

  /**
   * The parameters that every call to the engine carries.
   * @param {Session} session
   */
  caller(session) {
    const { parent, turn } = this.#of(session);
    const cwd = this.#ctx.get('workingDirectory')?.get(session) ?? session.header.cwd;
    return { session: session.id, parent, cwd, turn, agent: 'dsh' };
  }

  /** @param {Session} session @param {SessionEvent} event */
  observe(session, event) {
    const conversation = this.#of(session);
    if (event.type === 'turn/start') {
      const delegator = isSubagent(session) ? this.#known.get(session.header.parentSession ?? '') : undefined;
      conversation.turn = delegator?.turn;
      conversation.typed = false;
      delegator?.delegated.set(session.id, delegator.turn);
    } else if (event.type === 'user/message' && !isSubagent(session) && !conversation.typed) {
      const { id, source } = event.data;
      if (isTyped(event.data)) {
        conversation.turn = id;
        conversation.typed = true;
      } else if (source?.senderSessionId) {
        // A subagent has reported or settled, so this turn answers the prompt that started it.
        conversation.turn ??= conversation.delegated.get(source.senderSessionId);
      }
    }
  }

  /** @param {Session} session */
  release(session) {
    this.#known.delete(session.id);
  }

  /** @param {Session} session @returns {Conversation} */
  #of(session) {
    let conversation = this.#known.get(session.id);
    if (!conversation) {
      conversation = {
        parent: this.#ancestorOf(session),
        turn: undefined,
        typed: false,
        delegated: new Map(),
      };
      this.#known.set(session.id, conversation);
    }
    return conversation;
  }

  /** @param {Session} session */
  #ancestorOf(session) {
    const { parentSession } = session.header;
    if (!isSubagent(session) || !parentSession) return undefined;
    const parent = this.#ctx.get('sessions')?.get(parentSession);
    return (parent ? this.#of(parent) : this.#known.get(parentSession))?.parent ?? parentSession;
  }
}
