/** Following the store, which conversations and other programs change while the page is open. */

import { call } from './rpc.js';

/** @import {Change, Pulse} from './types.js' */

const POLL_MS = 2000;
// It reaches a graph in a window of its own.
const channel = new BroadcastChannel('memloft');
/** @type {{onPulse: (pulse: Pulse) => void, onChange: (change: Change) => unknown}} */
let listeners;
/** @type {Pulse['stamps'] | undefined} */
let stamps;
let timer = 0;

export async function takePulse() {
  const isUnseen = document.hidden && stamps;
  // A view that needs the engine says so itself when there is no answer.
  const pulse = /** @type {Pulse | null} */ (isUnseen ? null : await call('pulse').catch(() => null));
  clearTimeout(timer);
  timer = setTimeout(takePulse, POLL_MS);
  if (!pulse) return;
  const before = stamps;
  stamps = pulse.stamps;
  listeners.onPulse(pulse);
  if (before && before.store !== stamps.store)
    listeners.onChange({ isOfMemories: before.memories !== stamps.memories, gone: [] });
}

/** This page has changed a memory. It resolves once the view shows that. @param {string[]} [gone] ids */
export async function announceChange(gone = []) {
  const change = { isOfMemories: true, gone };
  channel.postMessage({ change });
  await listeners.onChange(change);
}

/** @param {typeof listeners} given */
export function followStore(given) {
  listeners = given;
  channel.addEventListener('message', ({ data }) => data.change && listeners.onChange(data.change));
  document.addEventListener('visibilitychange', takePulse);
  return takePulse();
}
