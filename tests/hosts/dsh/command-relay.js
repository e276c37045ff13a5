/** A test plugin that runs slash commands for the tests. The SDK has no way to; the web page has. */

import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

export const inject = ['commands', 'agents'];

export function apply(ctx, { portFile }) {
  ctx.effect(() => {
    const server = createServer(async (request, response) => {
      const { session, line } = await json(request);
      const done = await ctx.commands.execute(
        ctx.agents.get(session),
        line,
        [],
        new AbortController().signal,
      );
      response.end(JSON.stringify(done.result));
    });
    server.listen(0, '127.0.0.1', () => writeFileSync(portFile, String(server.address().port)));
    return () => server.close();
  });
}
