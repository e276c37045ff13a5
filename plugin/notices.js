/** What the user is told. The host's logger prints nothing and its stdout is taken, so this is stderr. */

/** @typedef {(text: string) => void} Notify */

const QUIET_MS = 10 * 60_000;

/**
 * A fault that recurs on every turn is printed once in ten minutes.
 * @returns {Notify}
 */
export function createNotifier() {
  /** @type {Set<string>} */
  const recent = new Set();
  return (text) => {
    if (recent.has(text)) return;
    recent.add(text);
    setTimeout(() => recent.delete(text), QUIET_MS).unref();
    console.error(text.startsWith('memloft') ? text : `memloft: ${text}`);
  };
}

/** @param {unknown} error */
export function messageOf(error) {
  return error instanceof Error ? error.message : String(error);
}
