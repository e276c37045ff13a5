/** DSH can run another agent's hook files, and so `memloft hook`, which would act as the owner in every session. */

const VARIABLE = 'MEMLOFT_PLUGIN_SESSIONS';
const MOST_SESSIONS = 100;

/**
 * Tells such a hook, through the environment that it inherits, to leave this session to the plugin.
 * The store could not tell it in time, since the hook may run before the plugin's first call.
 * @param {import('./host.js').Session} session
 */
export function claimFromHooks({ id }) {
  const others = (process.env[VARIABLE] ?? '').split(' ').filter((other) => other && other !== id);
  process.env[VARIABLE] = [...others, id].slice(-MOST_SESSIONS).join(' ');
}
