import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, relative, resolve } from 'node:path';
import { test } from 'node:test';

import { readOptions } from '../../plugin/config.js';
import { findOnPath } from '../../plugin/engine/environment.js';
import { ENGINE, setEnvironment, startHost, temporaryFolder } from './fixtures.js';

async function started(host) {
  await host.slash(host.session('s'));
  return host.calls('start')[0];
}

function folderWithMemloft() {
  const folder = temporaryFolder();
  writeFileSync(join(folder, 'memloft'), `#!/bin/sh\nexec "${ENGINE.join('" "')}" "$@"\n`, { mode: 0o755 });
  return folder;
}

test("the engine gets the settings as written, less the plugin's own", async (t) => {
  const settings = { roots: ['./笔记 "a" $HOME'], recall: { order: 7 }, dbPath: 'old.db', unknown: null };
  const host = startHost(t, {}, { ...settings, deadlineMs: 900 });
  const { argv, cwd } = await started(host);
  assert.deepEqual(argv, ['serve', '--home', host.home, '--settings', JSON.stringify(settings)]);
  assert.equal(cwd, process.cwd());
  assert.deepEqual(
    host.sections.map(({ order }) => order),
    [7],
  );
});

test('the engine gets proxies, certificates and its own variables, but no API key', async (t) => {
  const kept = {
    https_proxy: 'http://127.0.0.1:1',
    SSL_CERT_DIR: '/c',
    MEMLOFT_KEY_FILE: '/k',
    HF_HOME: '/hf',
  };
  const dropped = { DEEPSEEK_API_KEY: 'a', HF_TOKEN: 'b', GITHUB_TOKEN: 'c', DATABASE_URL: 'd' };
  setEnvironment(t, { ...kept, ...dropped });
  const { env } = await started(startHost(t));
  for (const [name, value] of Object.entries(kept)) assert.equal(env[name], value);
  for (const name of Object.keys(dropped)) assert.equal(env[name], undefined);
});

test("the home is the setting, else MEMLOFT_HOME, else the host's storage folder", (t) => {
  const home = (config) => readOptions(config, (...parts) => join('/dsh', ...parts)).home;
  setEnvironment(t, { MEMLOFT_HOME: '' });
  assert.equal(home(undefined), resolve('/dsh/storages/memloft'));
  process.env.MEMLOFT_HOME = '/elsewhere';
  assert.equal(home({ home: null }), resolve('/elsewhere'));
  assert.equal(home({ home: '~/记忆' }), join(homedir(), '记忆'));
  assert.equal(home({ home: 'here' }), resolve('here'));
  assert.equal(readOptions({}).order, 130);
});

test('with no command, the memloft on PATH is used', async (t) => {
  setEnvironment(t, { PATH: folderWithMemloft() });
  assert.equal((await started(startHost(t, {}, { command: undefined }))).argv[0], 'serve');
});

test("a program in the host's own folder is never taken for the engine", (t) => {
  setEnvironment(t, { PATH: relative('.', folderWithMemloft()) });
  assert.equal(findOnPath('memloft'), undefined);
});

for (const config of [{ home: 5 }, { command: ['memloft', 5] }, { deadlineMs: '3s' }, { deadlineMs: 0 }]) {
  test(`${JSON.stringify(config)} is named as the cause, and turns go on`, async (t) => {
    const host = startHost(t, {}, config);
    assert.deepEqual(await host.turn(host.session('s'), 'hello'), []);
    const { kind, text } = await host.slash(host.session('s'));
    assert.equal(kind, 'error');
    assert.match(text, new RegExp(`"${Object.keys(config)[0]}" must be`));
    assert.deepEqual(host.calls('start'), []);
  });
}
