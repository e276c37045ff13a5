/** Reading and making the host's messages. */

import { randomUUID } from 'node:crypto';

/** @import { Message, Session } from './host.js' */

const MAX_CHARACTERS = 100_000;
const GAP = '\n…\n';

/**
 * Skill catalogs, runtime context and our own recall also have the role "user".
 * @param {Message} message
 */
export function isTyped(message) {
  return message.source?.kind === 'user';
}

/**
 * The messages' text; of more than the engine accepts, the head and the tail.
 * @param {Message[]} messages
 */
export function textOf(...messages) {
  const text = messages
    .flatMap((message) => message.content)
    .flatMap((block) => (block.type === 'text' && block.text ? block.text : []))
    .join('\n')
    .trim();
  if (text.length <= MAX_CHARACTERS) return text;
  const half = Math.floor((MAX_CHARACTERS - GAP.length) / 2);
  return text.slice(0, half) + GAP + text.slice(-half);
}

/**
 * @param {Session} session
 * @param {string} text
 * @returns {Message}
 */
export function recallMessage(session, text) {
  // Each log format has its own spelling; the other one fails the turn or makes the log unreadable later.
  const origin =
    session.header.version >= 4 ? { kind: 'plugin:memloft' } : { kind: 'plugin', plugin: 'memloft' };
  return {
    id: randomUUID(),
    role: 'user',
    content: [{ type: 'text', text }],
    source: { ...origin, form: 'notice', summary: 'Recalled by memloft' },
  };
}
