import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';

import { BadInputError } from '../../plugin/engine/connection.js';
import { Supervisor } from '../../plugin/engine/supervisor.js';
import { ENGINE, isAlive, scriptedHome, startHost, temporaryFolder, until } from './fixtures.js';

function supervise(t, script, timing) {
  const { home, log, calls } = scriptedHome(script);
  const notices = [];
  const locate = async () => ({ command: [...ENGINE, '--home', home] });
  const engine = new Supervisor(locate, (text) => notices.push(text), timing);
  engine.start();
  t.after(() => engine.stop(1000));
  return { engine, notices, log, calls };
}

test('a missing engine is named everywhere, and fails no turn', async (t) => {
  const host = startHost(t, {}, { command: join(temporaryFolder(), 'memloft --verbose') });
  const session = host.session('s');
  assert.deepEqual(await host.turn(session, 'hello'), []);
  await assert.rejects(host.use(session, 'memory_search', { query: 'x' }), /was not found/);
  const { kind, text } = await host.slash(session, 'off');
  assert.equal(kind, 'error');
  assert.match(text, /^.*was not found.*as a list.*\n2 captures are not stored yet/s);
  assert.match(host.notices[0], /was not found/);
});

test('a crash fails the call in flight with its cause, and the next call waits for the restart', async (t) => {
  const { engine, notices, calls } = supervise(t, {
    status: [{ stderr: 'MemoryError', exit: 3 }, { result: { fine: true } }],
  });
  await assert.rejects(engine.call('status', {}), /exited with code 3 \(MemoryError\)/);
  assert.deepEqual(await engine.call('status', {}), { fine: true });
  assert.equal(calls('start').length, 2);
  assert.equal(notices[0], 'MemoryError');
});

test('an engine that keeps crashing is restarted ever more slowly, and calls stop waiting', async (t) => {
  const timing = { firstRestartMs: 100, nearRestartMs: 100 };
  const { engine, log } = supervise(t, { start: Array(9).fill({ exit: 1 }) }, timing);
  await until(() => engine.exits === 4);
  await assert.rejects(engine.call('status', {}), /exited with code 1.*started again/);
  assert.match(engine.describe(), /exited with code 1/);
  const times = log().map(({ at }) => at);
  [100, 200, 400].forEach((pause, index) => assert.ok(times[index + 1] - times[index] >= pause));
});

test('lines that are not answers are passed over and not repeated', async (t) => {
  const stdout = 'private text\nnull\n[1]\n{"id":1}\n{"jsonrpc":"2.0","id":99,"result":0}\r\n';
  const { engine, notices } = supervise(t, { status: [{ stdout, result: { fine: true } }] });
  assert.deepEqual(await engine.call('status', {}), { fine: true });
  assert.deepEqual(
    new Set(notices),
    new Set(['The engine printed a line that is not an answer; it was ignored.']),
  );
});

test('a long Chinese answer arrives whole', async (t) => {
  const result = { text: '记忆'.repeat(200_000) };
  assert.deepEqual(await supervise(t, { status: [{ result }] }).engine.call('status', {}), result);
});

test('an error without an id answers the oldest call', async (t) => {
  const { engine } = supervise(t, {
    status: [{ unparsed: true, error: { code: -32700, message: 'Not JSON.' } }],
  });
  const [first, second] = [engine.call('status', {}), engine.call('status', {})];
  await assert.rejects(first, /Not JSON/);
  assert.deepEqual(await second, {});
});

test('a request over the line limit is refused before it is sent', async (t) => {
  const { engine, calls } = supervise(t, {});
  await assert.rejects(engine.call('tool', { text: '记'.repeat(3_000_000) }), BadInputError);
  await engine.call('status', {});
  assert.deepEqual(calls('tool'), []);
});

for (const [fault, reaction, cause, timing] of [
  ['hangs', { delayMs: 60_000 }, /answered nothing/, { silenceMs: 2000 }],
  ['prints without end', { flood: 9_000_000, delayMs: 60_000 }, /over 8 MB/],
]) {
  test(`an engine that ${fault} is replaced`, async (t) => {
    const { engine, calls } = supervise(t, { status: [reaction] }, timing);
    await assert.rejects(engine.call('status', {}), cause);
    assert.equal(isAlive(calls('start')[0].pid), false);
    assert.deepEqual(await engine.call('status', {}), {});
  });
}

test('stopping closes the input, ends an engine that stays, and starts no other', async (t) => {
  const { engine, calls, notices } = supervise(t, { eof: [{ delayMs: 60_000 }] }, { firstRestartMs: 0 });
  await engine.call('status', {});
  await engine.stop(1000);
  assert.equal(calls('eof').length, 1);
  assert.equal(isAlive(calls('start')[0].pid), false);
  await assert.rejects(engine.call('status', {}), /host is closing/);
  assert.deepEqual([calls('start').length, notices], [1, []]);
});
