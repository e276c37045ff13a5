/** The DSH half of memloft. It carries messages between the host and the engine, which holds the rules. */

import { Capture } from './capture.js';
import { createCommand } from './command.js';
import { readOptions } from './config.js';
import { Conversations } from './conversations.js';
import { Adviser } from './engine/advice.js';
import { engineLocator } from './engine/locate.js';
import { Supervisor } from './engine/supervisor.js';
import { claimFromHooks } from './hook-files.js';
import { createNotifier, messageOf } from './notices.js';
import { Outbox } from './outbox.js';
import { servePanel } from './panel.js';
import { Recall } from './recall.js';
import { GUIDANCE, createTools } from './tools.js';

/**
 * @typedef {object} Services
 * @property {Supervisor} engine
 * @property {Conversations} conversations
 * @property {Outbox} outbox
 * @property {import('./notices.js').Notify} notify
 */

// Together these stay under the 5 s or so that the host gives a disposer.
const DRAIN_MS = 3000;
const EXIT_MS = 1500;

export const name = 'memloft';
export const inject = ['tools', 'systemPrompt'];

/**
 * @param {import('./host.js').Context} ctx
 * @param {Record<string, unknown>} [config]
 */
export function apply(ctx, config) {
  const options = readOptions(config, ctx.get('dshHomePath'));
  const notify = createNotifier();
  const engine = new Supervisor(engineLocator(options, notify), notify);
  const conversations = new Conversations(ctx);
  const outbox = new Outbox(engine, notify);
  const services = { engine, conversations, outbox, notify };
  const recall = new Recall(services, options.deadlineMs);
  const adviser = new Adviser(engine);
  const observers = [conversations, recall, new Capture(services)];

  ctx.effect(() => {
    engine.start();
    return async () => {
      await outbox.drain(DRAIN_MS);
      await engine.stop(EXIT_MS);
      const unsent = outbox.describe();
      if (unsent)
        notify(`The host is closing with turns unsent; \`memloft backfill\` recovers them: ${unsent}`);
    };
  });

  ctx.systemPrompt.section({ name, order: options.order, text: GUIDANCE });
  for (const tool of createTools(services)) ctx.tools.register(tool);
  ctx.inject(['commands'], ({ commands }) => void commands.register(createCommand(services)));
  ctx.inject(['connection'], (connected) => servePanel(connected, engine));

  ctx.on('session/created', claimFromHooks);
  ctx.on('agent/pre-step', async (step, next) => adviser.addTo(step, await recall.beforeStep(step, next)));
  ctx.on('session/event', (session, event) => {
    try {
      if (event.type === 'turn/start') claimFromHooks(session);
      for (const observer of observers) observer.observe(session, event);
    } catch (error) {
      notify(`The host's ${event.type} event could not be read. ${messageOf(error)}`);
    }
  });
  ctx.on('session/flush', () => outbox.settle(options.deadlineMs));
  ctx.on('session/disposed', (session) => conversations.release(session));
}
