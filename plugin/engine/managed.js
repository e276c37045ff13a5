/** The plugin's own Python environment, made from the sources in this bundle by install.py. */

import { spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { readFile, readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

import { messageOf } from '../notices.js';
import { INSTALL_FAILED, SetUpError } from './advice.js';
import { WINDOWS, isProgram, programFile, reducedEnvironment } from './environment.js';
import { findPython } from './python.js';

const BUNDLE = fileURLToPath(new URL('../..', import.meta.url));
const INSTALLER = fileURLToPath(new URL('install.py', import.meta.url));
const SOURCE_FOLDERS = ['engine', 'schema', 'migrations'];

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
  // PowerShell takes a quoted program for text, unless & comes before it.
  const call = WINDOWS ? 'In PowerShell, run it as: &' : 'In a terminal, run it as:';
  const hint = `${call} ${quoted(program)} status --home ${quoted(home)}`;
  const usable = () =>
    [program, join(scripts, programFile('python'))].every(isProgram) &&
    !existsSync(join(root, 'memloft-unfinished'));

  const sources = await listSources(bundle);
  const digest = await digestOf(bundle, sources);
  const installed = await readFile(join(root, 'memloft-sources'), 'utf8').catch(() => undefined);
  if (installed === digest && usable()) return { program, hint };

  const announce = () =>
    onSlowWork(
      `The engine is being ${installed ? 'updated' : 'installed'} in ${root}, in the background. ` +
        'Memory starts working when that is done, usually within a few minutes.',
    );
  try {
    const { python, uv } = await findPython(announce);
    announce();
    await runInstaller(python, { bundle, sources, root, digest, uv }, signal);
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

/**
 * The installer is detached and finishes alone: a headless host exits long before pip does.
 * @param {string} python
 * @param {{bundle: string, sources: string[], root: string, digest: string, uv: string | undefined}} job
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
      const cause = complaint.trim() || `ended by ${killer}.`;
      throw new SetUpError(INSTALL_FAILED, `The engine could not be installed: ${cause}`);
    }
  } finally {
    child.stderr.destroy();
    child.unref();
  }
}

/** @param {string} path */
function quoted(path) {
  if (WINDOWS) return /^[\w.:\\-]+$/.test(path) ? path : `'${path.replaceAll("'", "''")}'`;
  return /^[\w./-]+$/.test(path) ? path : `'${path.replaceAll("'", "'\\''")}'`;
}
