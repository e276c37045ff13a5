/** Finds a Python for which every dependency of the engine has a wheel, so that nothing is compiled. */

import { execFile } from 'node:child_process';
import { homedir } from 'node:os';
import { join } from 'node:path';

import { SetUpError, noPython } from './advice.js';
import { WINDOWS, findAll, pathFolders, reducedEnvironment } from './environment.js';

// Python 3.14 is the last choice, because ONNX Runtime has no wheel for it on older Macs.
const VERSIONS = ['3.13', '3.12', '3.11', '3.14'];
const UV_REQUEST = 'cpython>=3.11,<3.15';
const NAMES = ['python3.13', 'python3.12', 'python3.11', 'python3', 'python', 'python3.14'];
const PROBE_MS = 60_000;
const DOWNLOAD_MS = 10 * 60_000;
const PROBE = `
import importlib.util, json, sys, sysconfig
print(json.dumps({
    "program": sys._base_executable,
    "version": "%d.%d" % sys.version_info[:2],
    "platform": sysconfig.get_platform(),
    "standard": sys.implementation.name == "cpython" and not sysconfig.get_config_var("Py_GIL_DISABLED"),
    "hasPip": bool(importlib.util.find_spec("ensurepip")),
}))
`;

/** @typedef {{program: string, version: string, platform: string, standard: boolean, hasPip: boolean}} Python */

/**
 * @param {() => void} onSlowWork called before uv is asked, which may download a Python
 * @returns {Promise<{python: string, uv: string | undefined}>}
 */
export async function findPython(onSlowWork) {
  const folders = [...pathFolders(), ...usualFolders()];
  const [uv] = findAll('uv', folders);
  /** @type {Set<string>} */
  const unfit = new Set();
  for await (const command of candidates(folders, uv, onSlowWork)) {
    const python = await probe(command, command[0] === uv ? DOWNLOAD_MS : PROBE_MS);
    if (python && hasWheels(python) && (python.hasPip || uv)) return { python: python.program, uv };
    if (python) unfit.add(`${python.version} ${python.platform}`);
  }
  throw new SetUpError(noPython([...unfit]));
}

/** @param {Python} python */
function hasWheels({ version, platform, standard }) {
  // Windows on Arm runs the x64 build, which alone has wheels.
  return standard && VERSIONS.includes(version) && (!platform.startsWith('win') || platform === 'win-amd64');
}

/** A host that was started from Finder or the Start menu may not have these on its PATH. */
function usualFolders() {
  const { platform } = process;
  const { LOCALAPPDATA, ProgramFiles } = process.env;
  const own = [join(homedir(), '.local', 'bin')];
  if (platform === 'darwin') {
    const official = VERSIONS.map(
      (version) => `/Library/Frameworks/Python.framework/Versions/${version}/bin`,
    );
    return [...own, '/opt/homebrew/bin', '/usr/local/bin', ...official];
  }
  if (platform !== 'win32') return own;
  const parents = [LOCALAPPDATA && join(LOCALAPPDATA, 'Programs', 'Python'), ProgramFiles];
  const names = VERSIONS.map((version) => `Python${version.replace('.', '')}`);
  return [...own, ...parents.flatMap((parent) => (parent ? names.map((name) => join(parent, name)) : []))];
}

/** @param {string[]} folders @param {string | undefined} uv @param {() => void} onSlowWork */
async function* candidates(folders, uv, onSlowWork) {
  for (const program of NAMES.flatMap((name) => findAll(name, folders, { shims: true }))) {
    // Apple's own is too old, and without the developer tools it opens a dialog.
    if (process.platform !== 'darwin' || program !== '/usr/bin/python3') yield [program];
  }
  for (const launcher of WINDOWS ? findAll('py', folders).slice(0, 1) : []) {
    const listed = await outputOf([launcher, '-0p'], '', PROBE_MS);
    for (const [program] of listed.matchAll(/[A-Z]:\\.*\.exe/gi)) yield [program];
  }
  if (uv) {
    onSlowWork();
    yield [uv, 'run', '--no-project', '--python', UV_REQUEST, 'python'];
  }
}

/** @param {string[]} command @param {number} timeout @returns {Promise<Python | undefined>} */
async function probe(command, timeout) {
  try {
    return JSON.parse(await outputOf([...command, '-I', '-'], PROBE, timeout));
  } catch {
    return undefined; // It is far too old, or a stub that only points to a shop.
  }
}

/**
 * @param {string[]} command
 * @param {string} input
 * @param {number} timeout
 * @returns {Promise<string>} what it printed, even if it failed
 */
function outputOf([program = '', ...args], input, timeout) {
  // The project that the host was started in must not choose the Python.
  const options = { env: reducedEnvironment(), cwd: homedir(), timeout, windowsHide: true };
  return new Promise((resolve) => {
    /** @param {unknown} _error @param {string} output */
    const done = (_error, output) => resolve(output);
    // Only the shell runs a batch file, such as pyenv-win's shims. The arguments are our own plain words.
    const child = /\.(cmd|bat)$/i.test(program)
      ? execFile(`"${program}" ${args.join(' ')}`, { ...options, shell: true }, done)
      : execFile(program, args, options, done);
    child.stdin?.on('error', () => {}).end(input);
  });
}
