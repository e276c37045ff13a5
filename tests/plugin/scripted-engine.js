/**
 * A stand-in for `memloft serve` that misbehaves on request. It logs its start and every call to
 * calls.jsonl in its home, and follows script.json there: {method: [reaction, ...]}. A method's nth call,
 * counted over restarts, gets the nth reaction; later calls get an ordinary answer.
 */

import { appendFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';

const argv = process.argv.slice(2);
const home = argv[argv.indexOf('--home') + 1];
const script = JSON.parse(readFileSync(join(home, 'script.json'), 'utf8'));
const ORDINARY = { recall: { text: '', hits: [], id: null }, capture: { id: 'c1' } };

function react(method, params) {
  const log = join(home, 'calls.jsonl');
  appendFileSync(log, `${JSON.stringify({ method, params, at: Date.now() })}\n`);
  const calls = readFileSync(log, 'utf8').split(`{"method":"${method}"`).length - 1;
  return script[method]?.[calls - 1] ?? {};
}

async function perform({ stderr, stdout, flood, delayMs, exit }) {
  if (stderr) console.error(stderr);
  if (stdout) console.log(stdout);
  if (flood) process.stdout.write('x'.repeat(flood));
  if (delayMs) await sleep(delayMs);
  if (exit !== undefined) process.exit(exit);
}

await perform(react('start', { argv, env: process.env, cwd: process.cwd(), pid: process.pid }));
for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  const reaction = react(method, params);
  await perform(reaction);
  const { error, result = ORDINARY[method] ?? {}, unparsed } = reaction;
  console.log(
    JSON.stringify({ jsonrpc: '2.0', id: unparsed ? null : id, ...(error ? { error } : { result }) }),
  );
}
await perform(react('eof', {}));
