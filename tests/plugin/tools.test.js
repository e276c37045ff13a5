import assert from 'node:assert/strict';
import { test } from 'node:test';

import { message, startHost } from './fixtures.js';

const rendered = (host, name, value) => host.tools[name].output.render({}, value)[0].text;

test("raw arguments reach the engine with the caller's session and turn", async (t) => {
  const host = startHost(t, { tool: [{ result: { text: 'Saved #a1.' } }] });
  const session = host.session('s');
  const prompt = message('记住');
  await host.begin(session, prompt);
  const args = { action: 'save', tags: 7, session: 'another' };
  assert.equal(rendered(host, 'memory', await host.use(session, 'memory', args)), 'Saved #a1.');
  assert.deepEqual(host.calls('tool'), [
    {
      name: 'memory',
      arguments: args,
      session: 's',
      cwd: '/project',
      turn: prompt.id,
      agent: 'dsh',
      waitMs: 10_000,
    },
  ]);
});

test('hits are shown as a count, then each place and its text', (t) => {
  const host = startHost(t);
  const hits = [
    { path: '/notes/a.md', line: 3, text: 'one\ntwo', score: 1 },
    { path: 'memory:#a1', line: 1, text: '三', score: 0.5 },
  ];
  assert.equal(
    rendered(host, 'memory_search', { hits }),
    '2 hits.\n\n/notes/a.md:3\none\ntwo\n\nmemory:#a1:1\n三',
  );
  assert.equal(
    rendered(host, 'memory_search', { hits: [], note: 'Still indexing.' }),
    'No hits. Still indexing.',
  );
});

test('a subagent at any depth names the conversation it serves; a fork does not', async (t) => {
  const host = startHost(t);
  const root = host.session('root');
  const prompt = message('research');
  await host.begin(root, prompt);
  const child = host.subagent('child', root);
  await host.begin(child, 'task');
  const grandchild = host.subagent('grandchild', child);
  await host.begin(grandchild, 'subtask');
  const fork = host.session('fork', { parentSession: 'root' });
  const resumed = host.subagent('resumed', host.subagent('idle', root));
  for (const session of [child, grandchild, fork, host.subagent('of-fork', fork), resumed]) {
    await host.use(session, 'memory_search', { query: 'x' });
  }
  assert.deepEqual(
    host.calls('tool').map(({ session, parent, turn }) => [session, parent, turn]),
    [
      ['child', 'root', prompt.id],
      ['grandchild', 'root', prompt.id],
      ['fork', undefined, undefined],
      ['of-fork', 'fork', undefined],
      ['resumed', 'root', undefined],
    ],
  );
});

test('refusals, cancellations and calls from no conversation are errors that the model can read', async (t) => {
  const host = startHost(t, { tool: [{ error: { code: -32602, message: 'save needs "text".' } }] });
  const session = host.session('s');
  await assert.rejects(host.use(session, 'memory', { action: 'save' }), { message: 'save needs "text".' });
  await assert.rejects(host.tools.memory.execute({}, {}), /only be used from a conversation/);
  await assert.rejects(host.use(session, 'memory', {}, AbortSignal.abort({ kind: 'user' })), /cancelled/);
});

test("/memory gives the engine's answer and the plugin's state", async (t) => {
  const host = startHost(t, { command: [{ result: { text: 'Memory is off here.' } }] });
  assert.deepEqual(await host.slash(host.session('s'), ' off '), {
    kind: 'success',
    text: 'Memory is off here.\nThe engine is running.',
  });
  assert.deepEqual(host.calls('command'), [{ input: 'off', session: 's', cwd: '/project' }]);
});
