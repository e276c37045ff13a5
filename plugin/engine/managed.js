/** The plugin's own Python environment, made from the sources in this bundle by install.py. */

import { execFile, spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { readFile, readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

import { messageOf } from '../notices.js';
import { WINDOWS, findOnPath, isProgram, programFile, reducedEnvironment } from './environment.js';

const BUNDLE = fileURLToPath(new URL('../..', import.meta.url));
const INSTALLER = fileURLToPath(new URL('install.py', import.meta.url));
const SOURCE_FOLDERS = ['engine', 'schema', 'migrations'];
const PYTHONS = ['python3', 'python', 'python3.14', 'python3.13', 'python3.12', 'python3.11', 'py'];
const PYTHON_PROBE = 'import sys, ensurepip, venv; sys.exit(sys.version_info < (3, 11))';
const PROBE_MS = 20_000;

/**
 * @param {object} request
 * @param {string} request.home
 * @param {import('../notices.js').Notify} request.notify
 * @param {(activity: string) => void} request.onSlowWork
 * @param {AbortSignal} request.signal stops the waiting, not the installation
 * @param {string} [request.bundle]
 * @returns {Promise<{program: string, hint: string}>}
 */
export async function managedEngine({ home, notify, onSlowWork, signal, bundle = BUNDLE }) {
  const root = join(home, 'engine');
  const scripts = join(root, WINDOWS ? 'Scripts' : 'bin');
  const program = join(scripts, programFile('memloft'));
  const hint = `In a terminal, run it as: ${quoted(program)} status --home ${quoted(home)}`;
  const usable = () =>
    [program, join(scripts, programFile('python'))].every(isProgram) &&
    !existsSync(join(root, 'memloft-unfinished'));

  const sources = await listSources(bundle);
  const digest = await digestOf(bundle, sources);
  const installed = await readFile(join(root, 'memloft-sources'), 'utf8').catch(() => undefined);
  if (installed === digest && usable()) return { program, hint };

  onSlowWork(
    `The engine is being ${installed ? 'updated' : 'installed'} in ${root}, in the background. ` +
      'Memory starts working when that is done, usually within a few minutes.',
  );
  try {
    await runInstaller(await findPython(), { bundle, sources, root, digest }, signal);
    notify(`The engine is installed. ${hint}`);
  } catch (error) {
    if (signal.aborted || !installed || !usable()) throw error;
    notify(`${messageOf(error)} The engine installed earlier is used meanwhile.`);
  }
  return { program, hint };
}

/** @param {string} bundle */
async function listSources(bundle) {
  /** @param {string} folder @returns {Promise<string[]>} */
  const walk = async (folder) => {
    const entries = await readdir(join(bundle, folder), { withFileTypes: true });
    const found = entries
      .filter(({ name }) => name !== '__pycache__' && !name.endsWith('.egg-info'))
      .map((entry) => (entry.isDirectory() ? walk(`${folder}/${entry.name}`) : [`${folder}/${entry.name}`]));
    return (await Promise.all(found)).flat();
  };
  return ['pyproject.toml', ...(await Promise.all(SOURCE_FOLDERS.map(walk))).flat().sort()];
}

/** @param {string} bundle @param {string[]} sources */
async function digestOf(bundle, sources) {
  const contents = await Promise.all(sources.map((source) => readFile(join(bundle, source))));
  const hash = createHash('sha256');
  contents.forEach((content, index) => hash.update(`${sources[index]}\0${content.length}\0`).update(content));
  return hash.digest('hex');
}

async function findPython() {
  for (const python of PYTHONS.flatMap((name) => findOnPath(name) ?? [])) {
    try {
      const options = { env: reducedEnvironment(), timeout: PROBE_MS, windowsHide: true };
      await promisify(execFile)(python, ['-I', '-c', PYTHON_PROBE], options);
      return python;
    } catch {
      // Too old, without venv, or a stub: try the next.
    }
  }
  throw new Error(
    'The engine needs Python 3.11 or newer with its venv module (python3-venv on Debian and Ubuntu), and ' +
      'PATH has none. Install one, or name an installed memloft in the setting "command".',
  );
}

/**
 * The installer is detached and finishes alone: a headless host exits long before pip does.
 * @param {string} python
 * @param {{bundle: string, sources: string[], root: string, digest: string}} job
 * @param {AbortSignal} signal
 */
async function runInstaller(python, job, signal) {
  const child = spawn(python, ['-I', '-X', 'utf8', INSTALLER], {
    env: reducedEnvironment(),
    stdio: ['pipe', 'ignore', 'pipe'],
    detached: true,
    windowsHide: true,
  });
  let complaint = '';
  child.stderr.setEncoding('utf8').on('data', (chunk) => (complaint += chunk));
  child.stdin.on('error', () => {}).end(JSON.stringify(job));
  try {
    const [code, killer] = await once(child, 'close', { signal });
    if (code !== 0) {
      throw new Error(`The engine could not be installed: ${complaint.trim() || `ended by ${killer}.`}`);
    }
  } finally {
    child.stderr.destroy();
    child.unref();
  }
}

/** @param {string} path */
function quoted(path) {
  if (WINDOWS) return /^[\w.:\\-]+$/.test(path) ? path : `"${path}"`;
  return /^[\w./-]+$/.test(path) ? path : `'${path.replaceAll("'", "'\\''")}'`;
}
