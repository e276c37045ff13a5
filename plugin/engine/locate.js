/** Which engine to run: the configured one, the one that installed this copy, one on PATH, or the plugin's own. */

import { existsSync, readFileSync } from 'node:fs';

import { findOnPath, isProgram } from './environment.js';
import { managedEngine } from './managed.js';

// Written by `memloft plugin install`. It is not in the row's config, which a user's own row replaces whole.
const ENGINE_RECORD = new URL('../../engine.json', import.meta.url);

/**
 * @param {import('../config.js').Options} options
 * @param {import('../notices.js').Notify} notify
 * @returns {import('./supervisor.js').Locate}
 */
export function engineLocator({ home, command, settings, problem }, notify) {
  return async (onSlowWork, signal) => {
    if (problem) throw new Error(problem);
    const serve = ['serve', '--home', home, '--settings', JSON.stringify(settings)];
    if (command.length > 0) return { command: [...command, ...serve] };
    const recorded = existsSync(ENGINE_RECORD) && JSON.parse(readFileSync(ENGINE_RECORD, 'utf8')).command;
    if (recorded && isProgram(recorded[0])) return { command: [...recorded, ...serve] };
    const installed = findOnPath('memloft');
    if (installed) return { command: [installed, ...serve] };
    // Such a copy has no Python sources to build from.
    if (recorded) throw new Error(`The engine ${recorded[0]} is gone. Run "memloft plugin install" again.`);
    const { program, hint } = await managedEngine({ home, notify, onSlowWork, signal });
    return { command: [program, ...serve], hint };
  };
}
