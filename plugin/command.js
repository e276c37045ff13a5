/** The `/memory` command: the engine's answer, then what only the plugin knows. */

import { within } from './deadline.js';
import { messageOf } from './notices.js';

const DEADLINE_MS = 10_000;

/**
 * @param {import('./index.js').Services} services
 * @returns {import('./host.js').Command}
 */
export function createCommand({ engine, conversations, outbox }) {
  /** @param {'success' | 'error'} kind @param {string} text */
  const reply = (kind, text) => {
    const state = [engine.describe(), outbox.describe()].filter((line) => line && !text.includes(line));
    return { kind, text: [text, ...state].join('\n') };
  };
  return {
    name: 'memory',
    description: "Show memory's state, turn it off or on for this conversation, or add and list rules",
    input: { hint: '[off | on | rules | rule TEXT | global rule TEXT]' },
    async handler({ agent, rawInput, signal }) {
      try {
        if (!agent) throw new Error('Memory can only be used from a conversation.');
        const { session, parent, cwd } = conversations.caller(agent.session);
        // What was said while memory was off must reach the engine before "on" does.
        await outbox.catchUp(DEADLINE_MS);
        const answer = engine.call('command', { input: rawInput.trim(), session, parent, cwd });
        return reply('success', (await within(answer, DEADLINE_MS, signal)).text);
      } catch (error) {
        return reply('error', messageOf(error));
      }
    },
  };
}
