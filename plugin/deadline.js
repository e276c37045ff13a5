/** Waiting that always ends. */

/**
 * Settle as `work` does, unless the time runs out or the host cancels first. The work itself goes on.
 * @template T
 * @param {Promise<T>} work
 * @param {number} ms
 * @param {AbortSignal} [signal]
 * @returns {Promise<T>}
 */
export function within(work, ms, signal) {
  return new Promise((resolve, reject) => {
    /** @param {unknown} error */
    const fail = (error) => {
      release();
      reject(error);
    };
    // The host's abort reason is a plain object, which it would log as "[object Object]".
    const cancel = () => fail(new Error('The call was cancelled.'));
    const timer = setTimeout(() => fail(new Error(`The engine did not answer within ${ms / 1000} s.`)), ms);
    const release = () => {
      clearTimeout(timer);
      signal?.removeEventListener('abort', cancel);
    };
    work.then((value) => {
      release();
      resolve(value);
    }, fail);
    if (signal?.aborted) cancel();
    else signal?.addEventListener('abort', cancel);
  });
}

/**
 * @param {Promise<unknown>} work
 * @param {number} ms
 * @returns {Promise<boolean>} whether it succeeded in time
 */
export function finishes(work, ms) {
  return within(work, ms).then(
    () => true,
    () => false,
  );
}
