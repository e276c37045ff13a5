/** Which Python the plugin takes, among programs that answer as Pythons of other versions and machines do. */

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import { noPython } from '../../plugin/engine/advice.js';
import { findPython } from '../../plugin/engine/python.js';
import { setEnvironment, startHost, temporaryFolder } from './fixtures.js';

const REAL = execFileSync('python3', ['-c', 'import sys; print(sys._base_executable, end="")']).toString();

/** PATH and the home folder hold these programs and no others. */
function machine(t, programs) {
  const folder = temporaryFolder();
  for (const [name, traits] of Object.entries(programs)) {
    const python = { program: name, platform: 'linux-x86_64', standard: true, hasPip: true, ...traits };
    writeFileSync(join(folder, name), `#!/bin/sh\necho '${JSON.stringify(python)}'\n`, { mode: 0o755 });
  }
  setEnvironment(t, { PATH: folder, HOME: folder });
  return folder;
}

const chosen = async () => (await findPython(() => {})).python;

for (const unfit of [
  { version: '3.15' },
  { version: '3.10' },
  { version: '3.13', platform: 'win-arm64' },
  { version: '3.13', platform: 'win32' },
  { version: '3.13', standard: false },
  { version: '3.13', hasPip: false },
]) {
  test(`${JSON.stringify(unfit)} is passed over`, async (t) => {
    machine(t, { python3: unfit, python: { version: '3.12', platform: 'win-amd64' } });
    assert.equal(await chosen(), 'python');
  });
}

test('a real Python is found in its usual folder, which PATH lacks', async (t) => {
  const folder = join(machine(t, {}), '.local', 'bin');
  mkdirSync(folder, { recursive: true });
  symlinkSync(REAL, join(folder, 'python3'));
  assert.equal(await chosen(), join(folder, 'python3'));
});

test('uv is asked for a Python only when none fits, and that counts as slow work', async (t) => {
  const slow = t.mock.fn();
  const folder = machine(t, { python3: { version: '3.13', hasPip: false }, uv: { version: '3.14' } });
  assert.deepEqual(await findPython(slow), { python: 'python3', uv: join(folder, 'uv') });
  assert.equal(slow.mock.callCount(), 0);
  machine(t, { python3: { version: '3.15' }, uv: { version: '3.14' } });
  assert.equal((await findPython(slow)).python, 'uv');
  assert.equal(slow.mock.callCount(), 1);
});

for (const [prompt, advice] of [
  ['hello', /needs Python 3.11 to 3.14 \(found only 3.15 linux-x86_64\)/],
  ['帮我看看这个 bug', /需要 Python 3.11 至 3.14/],
]) {
  test(`without a Python, "${prompt}" is told once what to install`, async (t) => {
    machine(t, { python3: { version: '3.15' } });
    const host = startHost(t, {}, { command: undefined });
    const session = host.session('s');
    assert.deepEqual(await host.turn(host.subagent('helper', session), prompt), []);
    const [message] = await host.turn(session, prompt);
    assert.match(message.content[0].text, advice);
    assert.deepEqual(await host.turn(session, prompt), []);
    assert.match((await host.slash(session)).text, /needs Python 3.11 to 3.14/);
  });
}

test("the advice gives the system's own command", () => {
  assert.match(noPython([], 'win32').zh, /winget install .* x64/);
  assert.match(noPython([], 'darwin').en, /brew install/);
});
