/** Real venv and pip, on a tiny package that needs nothing from the network. */

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import { managedEngine } from '../../plugin/engine/managed.js';
import { setEnvironment, temporaryFolder, until } from './fixtures.js';

const PYPROJECT = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["engine"]\n';
// It leaves litter as real backends do, and holds or fails when a file in the control folder says so.
const backend = (control) => `
import os, pathlib, time, zipfile

def build_wheel(folder, config_settings=None, metadata_directory=None):
    control = pathlib.Path(${JSON.stringify(control)})
    pathlib.Path("litter.egg-info").touch()
    with (control / "builds").open("a") as builds:
        print(os.getpgrp(), file=builds)
    while (control / "hold").exists():
        time.sleep(0.02)
    if (control / "fail").exists():
        raise SystemExit("no compiler")
    with zipfile.ZipFile(f"{folder}/memloft-1-py3-none-any.whl", "w") as wheel:
        wheel.write("engine/tiny.py", "tiny.py")
        for name, text in {
            "METADATA": "Metadata-Version: 2.1\\nName: memloft\\nVersion: 1\\n",
            "WHEEL": "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n",
            "entry_points.txt": "[console_scripts]\\nmemloft = tiny:main\\n",
            "RECORD": "tiny.py,,\\n",
        }.items():
            wheel.writestr(f"memloft-1.dist-info/{name}", text)
    return "memloft-1-py3-none-any.whl"
`;

test('the managed environment through its life', async (t) => {
  setEnvironment(t, { PIP_NO_INDEX: '1', PIP_DISABLE_PIP_VERSION_CHECK: '1' });
  const [bundle, control] = [temporaryFolder(), temporaryFolder()];
  const home = join(temporaryFolder(), "Li's 记忆");
  const extra = join(home, 'engine', 'an-extra');
  for (const folder of ['engine', 'schema', 'migrations']) mkdirSync(join(bundle, folder));
  writeFileSync(join(bundle, 'README.md'), '');
  writeFileSync(join(bundle, 'pyproject.toml'), PYPROJECT);
  writeFileSync(join(bundle, 'engine/backend.py'), backend(control));
  writeFileSync(join(control, 'builds'), '');
  const release = (version) =>
    writeFileSync(join(bundle, 'engine/tiny.py'), `def main(): print("${version}")`);
  const builds = () => readFileSync(join(control, 'builds'), 'utf8').split('\n').slice(0, -1);
  const notices = [];
  const notify = (text) => notices.push(text);
  const ensure = (signal = new AbortController().signal) =>
    managedEngine({ home, bundle, notify, onSlowWork: notify, signal });
  // Run it the way that the user is told to.
  const version = ({ hint }) =>
    execFileSync('sh', ['-c', hint.split('run it as: ')[1]], { encoding: 'utf8' }).trim();

  await t.test('two hosts at once install it once, though the first exits meanwhile', async () => {
    release('one');
    const files = readdirSync(bundle, { recursive: true });
    writeFileSync(join(control, 'hold'), '');
    const exit = new AbortController();
    const first = ensure(exit.signal);
    await until(() => builds().length === 1);
    const second = ensure();
    exit.abort();
    await assert.rejects(first, { name: 'AbortError' });
    await until(() => notices.length === 2);
    rmSync(join(control, 'hold'));
    assert.equal(version(await second), 'one');
    assert.equal(builds().length, 1);
    assert.match(notices[0], /being installed/);
    assert.equal(statSync(join(home, 'engine/memloft-managed')).size, 0);
    assert.deepEqual(readdirSync(bundle, { recursive: true }), files);
  });

  await t.test('unchanged sources need no work', async () => {
    notices.length = 0;
    mkdirSync(join(bundle, 'engine/__pycache__'));
    writeFileSync(join(bundle, 'engine/__pycache__/tiny.pyc'), '');
    assert.equal(version(await ensure()), 'one');
    assert.deepEqual(notices, []);
  });

  await t.test('a failed update keeps the old engine', async () => {
    release('two');
    writeFileSync(extra, '');
    writeFileSync(join(control, 'fail'), '');
    assert.equal(version(await ensure()), 'one');
    assert.match(notices.at(-1), /could not be installed.*engine-install.log.*installed earlier/);
    assert.match(readFileSync(join(home, 'engine-install.log'), 'utf8'), /no compiler/);
    rmSync(join(control, 'fail'));
  });

  await t.test(
    'a killed update is not trusted, and the next one finishes it and keeps the extras',
    async () => {
      const before = builds().length;
      writeFileSync(join(control, 'hold'), '');
      const killed = ensure();
      await until(() => builds().length > before);
      process.kill(-Number(builds().at(-1)), 'SIGKILL');
      await assert.rejects(killed, /could not be installed: ended by SIGKILL/);
      rmSync(join(control, 'hold'));
      assert.equal(version(await ensure()), 'two');
      assert.ok(existsSync(extra));
    },
  );
});
