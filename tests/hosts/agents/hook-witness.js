/** A test plugin that notes the session and the environment at the moment when DSH would run a prompt's hook. */

import { writeFileSync } from 'node:fs';

export function apply(ctx, { log }) {
  ctx.on('agent/pre-step', ({ agent }, next) => {
    const ours = Object.entries(process.env).filter(([name]) => name.startsWith('MEMLOFT_'));
    writeFileSync(log, JSON.stringify([agent.session.header.id, Object.fromEntries(ours)]));
    return next();
  });
}
