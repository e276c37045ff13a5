/** Which engine to run: the configured one, else the one on PATH, else the plugin's own. */

import { findOnPath } from './environment.js';
import { managedEngine } from './managed.js';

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
    const installed = findOnPath('memloft');
    if (installed) return { command: [installed, ...serve] };
    const { program, hint } = await managedEngine({ home, notify, onSlowWork, signal });
    return { command: [program, ...serve], hint };
  };
}
