import assert from 'node:assert/strict';
import { test } from 'node:test';
import { setImmediate as tick } from 'node:timers/promises';

import { Outbox } from '../../plugin/outbox.js';
import { message, startHost } from './fixtures.js';

const BUSY = { error: { code: -32000, message: 'The disk is full.' } };
const said = (host) => host.calls('capture').map(({ role, text }) => `${role}: ${text}`);

test('only what was typed and the final reply are sent, when the turn ends', async (t) => {
  const host = startHost(t, { recall: [{ result: { text: 'recalled', id: 1 } }] });
  const session = host.session('s');
  const prompt = message('我用 vim');
  await host.begin(session, prompt, message('catalog', { kind: 'skill-catalog' }));
  host.say(session, 'Let me look.', { type: 'tool-call' });
  host.emit(session, 'user/message', message('and tmux'));
  host.say(session, 'Noted.', { type: 'reasoning', text: 'private thoughts' });
  await host.slash(session);
  assert.deepEqual(said(host), []);
  await host.end(session);
  const shared = {
    session: 's',
    cwd: '/project',
    turn: prompt.id,
    agent: 'dsh',
    time: '2001-09-09T01:46:40.000Z',
    waitMs: 1000,
  };
  assert.deepEqual(host.calls('capture'), [
    { ...shared, role: 'user', text: '我用 vim' },
    { ...shared, role: 'user', text: 'and tmux' },
    { ...shared, role: 'assistant', text: 'Noted.' },
  ]);
});

test('a turn that does not end in a reply gives only its prompt', async (t) => {
  const host = startHost(t);
  const session = host.session('s');
  for (const kind of ['aborted', 'error', 'max-tokens']) {
    await host.begin(session, kind);
    host.say(session, 'Half a rep');
    await host.end(session, kind);
  }
  await host.begin(session, 'tool');
  host.say(session, 'Let me look.', { type: 'tool-call' });
  await host.end(session);
  assert.deepEqual(said(host), ['user: aborted', 'user: error', 'user: max-tokens', 'user: tool']);
});

test("a subagent's late answer belongs to the prompt that started it; other untyped turns to none", async (t) => {
  const host = startHost(t);
  const session = host.session('s');
  const [research, other] = [message('research this'), message('meanwhile')];
  await host.begin(session, research);
  await host.turn(host.subagent('child', session), 'task', 'findings');
  await host.end(session);
  await host.turn(session, other, 'Sure.');
  await host.turn(
    session,
    message('settled', { kind: 'subagent-settled', senderSessionId: 'child' }),
    'Found it.',
  );
  await host.turn(session, message('wake up', { kind: 'schedule' }), 'Nightly report.');
  assert.deepEqual(
    host.calls('capture').map(({ text, turn }) => [text, turn]),
    [
      ['research this', research.id],
      ['meanwhile', other.id],
      ['Sure.', other.id],
      ['Found it.', research.id],
    ],
  );
});

test('a refused capture is dropped with a notice, and the next one goes', async (t) => {
  const host = startHost(t, { capture: [{ error: { code: -32602, message: 'Bad time.' } }] });
  await host.turn(host.session('s'), 'fact');
  await host.close();
  assert.deepEqual(said(host), ['user: fact', 'assistant: Done.']);
  assert.deepEqual(host.notices, ['memloft: A capture was refused. Bad time.']);
});

test('failed captures show in /memory and are written before the host exits', async (t) => {
  const host = startHost(t, { capture: [BUSY, BUSY], command: [{ result: { text: 'On.' } }] });
  await host.turn(host.session('s'), 'fact');
  const { text } = await host.slash(host.session('s'));
  assert.match(text, /2 captures are not stored yet. Last failure: The disk is full/);
  await host.close();
  assert.deepEqual(said(host), ['user: fact', 'user: fact', 'user: fact', 'assistant: Done.']);
  assert.deepEqual(host.notices, []);
});

test('/memory on does not overtake what was said while it was off', async (t) => {
  const host = startHost(t, { capture: [BUSY] });
  await host.turn(host.session('s'), 'off the record');
  await host.slash(host.session('s'), 'on');
  assert.deepEqual(
    host.log().map(({ method }) => method),
    ['start', 'recall', 'capture', 'capture', 'capture', 'command'],
  );
});

test('a capture that fails at exit is reported and does not hold back the rest', async (t) => {
  const host = startHost(t, { capture: [BUSY, BUSY] });
  await host.turn(host.session('s'), 'fact');
  await host.close();
  assert.equal(said(host).at(-1), 'assistant: Done.');
  assert.match(host.notices[0], /recovers them: 1 capture is not stored yet.*disk is full/);
});

test('retries keep the order and slow from 5 s to 60 s', async (t) => {
  t.mock.timers.enable({ apis: ['setTimeout'] });
  let second = 0;
  const tries = [];
  const call = async (_method, { text }) => {
    tries.push(`${text} at ${second}`);
    if (second < 150) throw new Error('down');
  };
  const outbox = new Outbox({ call }, assert.fail);
  outbox.add({ text: 'a' });
  while (second < 300) {
    await tick();
    if (second === 7) outbox.add({ text: 'b' });
    second++;
    t.mock.timers.tick(1000);
  }
  assert.deepEqual(tries, [...[0, 5, 15, 35, 75, 135, 195].map((at) => `a at ${at}`), 'b at 195']);
  assert.equal(outbox.describe(), '');
});

test('the queue stops growing at its limit, and says so', async () => {
  const notices = [];
  const outbox = new Outbox({ call: () => Promise.reject(new Error('down')) }, (text) => notices.push(text));
  for (let count = 0; count < 2001; count++) outbox.add({ count });
  await outbox.drain(1000);
  assert.match(outbox.describe(), /^2000 captures/);
  assert.deepEqual(notices, ['2000 captures are waiting for the engine, so new ones are dropped.']);
});
