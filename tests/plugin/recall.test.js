import assert from 'node:assert/strict';
import { test } from 'node:test';

import { message, startHost, until } from './fixtures.js';

const TEXT = '背景 {{model}}\u2028port 8080';
const FOUND = { result: { text: TEXT, hits: [], id: 7 } };

test('recalled text follows the prompt verbatim, and no text adds no message', async (t) => {
  const host = startHost(t, { recall: [FOUND] });
  const session = host.session('s');
  const prompt = message('which port?');
  host.folders.set(session, '/moved');
  const [added, ...more] = await host.turn(session, prompt);
  assert.deepEqual([added.content, more], [[{ type: 'text', text: TEXT }], []]);
  assert.deepEqual(await host.turn(session, 'thanks'), []);
  const [first, second] = host.calls('recall');
  assert.deepEqual(first, {
    prompt: 'which port?',
    session: 's',
    cwd: '/moved',
    agent: 'dsh',
    turn: prompt.id,
    waitMs: 4500,
  });
  assert.equal(second.waitMs, 1500);
  assert.deepEqual(host.calls('retract'), []);
});

test("the message's source is spelt as the session's log format needs", async (t) => {
  const host = startHost(t, { recall: [FOUND, FOUND] });
  const [current] = await host.turn(host.session('new', { version: 4 }), 'port?');
  const [old] = await host.turn(host.session('old', { version: 3 }), 'port?');
  assert.deepEqual([current.source.kind, current.source.plugin], ['plugin:memloft', undefined]);
  assert.deepEqual([old.source.kind, old.source.plugin], ['plugin', 'memloft']);
});

test('later steps, rejected steps, subagents, untyped messages and bare images recall nothing', async (t) => {
  const host = startHost(t);
  const session = host.session('s');
  await host.preStep(session, [message('later')], { step: 2 });
  await host.preStep(session, [message('rejected')], { kind: 'reject' });
  await host.begin(host.subagent('child', session), 'task');
  await host.begin(session, message('catalog', { kind: 'skill-catalog' }));
  await host.begin(session, { ...message(''), content: [{ type: 'image' }] });
  await host.begin(session, 'typed', message('context', { kind: 'runtime-context' }), 'and queued');
  assert.deepEqual(
    host.calls('recall').map((call) => call.prompt),
    ['typed\nand queued'],
  );
});

test('a very long prompt is sent as its head and tail, with no broken character', async (t) => {
  const host = startHost(t);
  await host.turn(host.session('s'), `start ${'😀'.repeat(200_000)}end`);
  for (const text of [host.calls('recall')[0].prompt, host.calls('capture')[0].text]) {
    assert.ok(text.length <= 100_000 && text.length > 99_000);
    assert.ok(text.startsWith('start') && text.endsWith('end') && text.isWellFormed());
  }
});

test('an answer after the deadline is left out and retracted', async (t) => {
  const host = startHost(t, { recall: [{ ...FOUND, delayMs: 400 }] }, { deadlineMs: 20 });
  assert.deepEqual(await host.begin(host.session('s'), 'port?'), []);
  await until(() => host.calls('retract').length);
  assert.deepEqual(host.calls('retract'), [{ id: 7 }]);
  assert.match(host.notices[0], /^memloft: This turn has no recall.*did not answer/);
});

test('a cancelled turn stops waiting, quietly, and its recall is retracted', async (t) => {
  const host = startHost(t, { recall: [{ ...FOUND, delayMs: 200 }] });
  const cancel = new AbortController();
  const step = host.preStep(host.session('s'), [message('port?')], { signal: cancel.signal });
  await until(() => host.calls('recall').length);
  cancel.abort({ kind: 'user' });
  assert.equal((await step).messages.length, 1);
  await until(() => host.calls('retract').length);
  assert.deepEqual(host.notices, []);
});

test('a recall that another plugin keeps out of the turn is retracted', async (t) => {
  const host = startHost(t, { recall: [FOUND] });
  const session = host.session('s');
  await host.preStep(session, [message('port?')]);
  await host.end(session, 'blocked');
  await until(() => host.calls('retract').length);
  assert.deepEqual(host.calls('retract'), [{ id: 7 }]);
});

test('a failing engine costs the turn its recall, and the user is told once', async (t) => {
  const locked = { error: { code: -32000, message: "The key is not this store's." } };
  const host = startHost(t, { recall: [locked, locked, { result: { text: 5 } }, { result: null }] });
  for (let turn = 0; turn < 4; turn++) assert.deepEqual(await host.turn(host.session('s'), 'port?'), []);
  assert.equal(host.notices.filter((notice) => notice.includes("not this store's")).length, 1);
});

test('a compaction is reported unless it failed, and again if the engine missed it', async (t) => {
  const host = startHost(t, { compacted: [{ exit: 1 }] });
  const session = host.session('s');
  host.emit(host.session('failed'), 'compaction/end', { error: 'no summary' });
  host.emit(session, 'compaction/end');
  await until(() => host.notices.length);
  await host.begin(session, 'port?');
  assert.deepEqual(
    host.log().map((call) => [call.method, call.params.session].join(' ').trim()),
    ['start', 'compacted s', 'start', 'compacted s', 'recall s'],
  );
});
