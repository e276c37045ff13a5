/** The plugin's own keys. Every other key is the engine's to validate and to give a default. */

import { homedir } from 'node:os';
import { join, resolve } from 'node:path';

const DEFAULT_DEADLINE_MS = 3000;
const MAX_DEADLINE_MS = 30_000;
const DEFAULT_ORDER = 130;

/**
 * @typedef {object} Options
 * @property {string} home
 * @property {string[]} command empty when the user named none
 * @property {number} deadlineMs
 * @property {number} order
 * @property {Record<string, unknown>} settings
 * @property {string} [problem] why the engine must not start
 */

/**
 * A bad key is returned, not thrown: a throw stops older hosts, and hides `/memory` on newer ones.
 * @param {Record<string, any> | null | undefined} config
 * @param {((...parts: string[]) => string) | undefined} dshHomePath
 * @returns {Options}
 */
export function readOptions(config, dshHomePath = defaultDshHomePath) {
  const { home, command, deadlineMs, ...settings } = config ?? {};
  const order = settings.recall?.order;
  /** @type {Options} */
  const options = {
    home: resolve(expandTilde(process.env.MEMLOFT_HOME || dshHomePath('storages', 'memloft'))),
    command: [],
    deadlineMs: DEFAULT_DEADLINE_MS,
    order: Number.isFinite(order) ? order : DEFAULT_ORDER,
    settings,
  };
  /** @param {string} key @param {string} expected @param {unknown} value */
  const refuse = (key, expected, value) => ({
    ...options,
    problem: `The setting "${key}" must be ${expected}, not ${JSON.stringify(value)}.`,
  });

  if (isSet(home)) {
    if (typeof home !== 'string') return refuse('home', "a folder's path", home);
    options.home = resolve(expandTilde(home));
  }
  if (isSet(command)) {
    const words = [command].flat();
    if (!words.every((word) => typeof word === 'string')) {
      return refuse('command', "a program's path, or a list of a program and its arguments", command);
    }
    options.command = words.map(expandTilde);
  }
  if (isSet(deadlineMs)) {
    if (typeof deadlineMs !== 'number' || !(deadlineMs > 0 && deadlineMs <= MAX_DEADLINE_MS)) {
      return refuse('deadlineMs', `a number of milliseconds from 1 to ${MAX_DEADLINE_MS}`, deadlineMs);
    }
    options.deadlineMs = deadlineMs;
  }
  return options;
}

/** @param {unknown} value YAML gives null for a key with nothing after it. */
function isSet(value) {
  return value !== undefined && value !== null && value !== '';
}

/** @param {string} path */
function expandTilde(path) {
  return path.replace(/^~(?=$|[\\/])/, homedir);
}

/** @param {string[]} parts */
function defaultDshHomePath(...parts) {
  return join(process.env.DSH_HOME || '~/.dsh', ...parts);
}
