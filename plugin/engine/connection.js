/** One engine process, and JSON-RPC over its standard streams. */

import { spawn } from 'node:child_process';

import { finishes } from '../deadline.js';
import { WINDOWS, reducedEnvironment } from './environment.js';

const BAD_INPUT = -32602;
const MAX_LINE_BYTES = 8_000_000;
const LAST_OUTPUT_MS = 200;

/** The engine will never accept this call, so it is not retried. */
export class BadInputError extends Error {}

export class Connection {
  #child;
  #notify;
  #silenceMs;
  #nextId = 1;
  /** @type {Map<number, {resolve: (result: any) => void, reject: (error: Error) => void}>} */
  #pending = new Map();
  /** @type {NodeJS.Timeout | undefined} */
  #watchdog;
  /** @type {string | undefined} */
  #fault;
  #lastNotice = '';
  #exited = false;
  /** Whether this process has answered anything yet. */
  answered = false;

  /**
   * @param {string[]} command
   * @param {import('../notices.js').Notify} notify
   * @param {number} silenceMs how long the engine may owe an answer before it counts as hung
   */
  constructor([program = '', ...args], notify, silenceMs) {
    this.#notify = notify;
    this.#silenceMs = silenceMs;
    // In a process group of its own, Ctrl-C does not end the engine before the last captures reach it.
    const child = spawn(program, args, { env: reducedEnvironment(), detached: !WINDOWS, windowsHide: true });
    this.#child = child;
    // A broken pipe means that the process has gone, which `ended` reports.
    child.stdin.on('error', () => {});
    this.#readLines(child.stdout, (line) => this.#receive(line));
    this.#readLines(child.stderr, (line) => {
      this.#lastNotice = line;
      notify(line);
    });

    /** @type {Promise<string>} Why the process ended. */
    this.ended = new Promise((resolve) => {
      child.on('error', (error) => resolve(describeStartFailure(program, error)));
      child.on('exit', (code, signal) => {
        const report = () => resolve(this.#fault ?? describeExit(code, signal, this.#lastNotice));
        // 'close' follows the last output, but never comes while a grandchild holds the pipes.
        child.on('close', report);
        setTimeout(report, LAST_OUTPUT_MS).unref();
      });
    }).then((reason) => {
      this.#exited = true;
      clearTimeout(this.#watchdog);
      for (const stream of [child.stdin, child.stdout, child.stderr]) stream.destroy();
      for (const { reject } of this.#pending.values()) reject(new Error(reason));
      this.#pending.clear();
      return reason;
    });
  }

  /**
   * @param {string} method
   * @param {object} params
   * @returns {Promise<any>}
   */
  async call(method, params) {
    if (this.#exited) throw new Error(await this.ended);
    const id = this.#nextId++;
    const line = JSON.stringify({ jsonrpc: '2.0', id, method, params }, withoutLoneSurrogates);
    if (Buffer.byteLength(line) >= MAX_LINE_BYTES) throw new BadInputError('The request is over 8 MB.');
    return new Promise((resolve, reject) => {
      this.#pending.set(id, { resolve, reject });
      if (this.#pending.size === 1) this.#watch();
      this.#child.stdin.write(`${line}\n`);
    });
  }

  /** @param {number} graceMs how long the engine gets to exit by itself */
  async close(graceMs) {
    this.#child.stdin.end();
    if (!(await finishes(this.ended, graceMs))) this.#kill('The engine did not exit in time.');
    await this.ended;
  }

  /** @param {string} line */
  #receive(line) {
    const answer = parseAnswer(line);
    // An engine that cannot parse a request answers with a null id, and answers come in order.
    const id = answer?.id === null ? this.#pending.keys().next().value : answer?.id;
    const waiter = this.#pending.get(id);
    if (!waiter) {
      // The line may hold stored text, so it is not printed.
      this.#notify('The engine printed a line that is not an answer; it was ignored.');
      return;
    }
    this.#pending.delete(id);
    this.answered = true;
    this.#watch();
    if (!answer.error) waiter.resolve(answer.result);
    else waiter.reject(new (answer.error.code === BAD_INPUT ? BadInputError : Error)(answer.error.message));
  }

  #watch() {
    clearTimeout(this.#watchdog);
    if (this.#pending.size === 0) return;
    const fault = `The engine answered nothing for ${this.#silenceMs / 1000} s.`;
    this.#watchdog = setTimeout(() => this.#kill(fault), this.#silenceMs).unref();
  }

  /** @param {string} fault */
  #kill(fault) {
    const { pid } = this.#child;
    if (this.#exited || pid === undefined) return;
    this.#fault ??= fault;
    try {
      // The whole group, because a configured command may be a wrapper around the engine.
      process.kill(WINDOWS ? pid : -pid, 'SIGKILL');
    } catch {
      // It has just exited by itself.
    }
  }

  /**
   * node:readline has no length limit, and in some versions also splits at U+2028, which JSON may hold.
   * @param {import('node:stream').Readable} stream
   * @param {(line: string) => void} onLine
   */
  #readLines(stream, onLine) {
    let unfinished = '';
    stream.setEncoding('utf8').on('data', (/** @type {string} */ chunk) => {
      const lines = chunk.split('\n');
      lines[0] = unfinished + lines[0];
      unfinished = lines.pop() ?? '';
      for (const line of lines) if (line.trim()) onLine(line.trimEnd());
      if (unfinished.length > MAX_LINE_BYTES) {
        unfinished = '';
        this.#kill('The engine printed a line of over 8 MB.');
      }
    });
  }
}

/** @param {string} line */
function parseAnswer(line) {
  try {
    const answer = JSON.parse(line);
    return answer.jsonrpc === '2.0' && ('result' in answer || answer.error) ? answer : undefined;
  } catch {
    return undefined;
  }
}

/**
 * Half an emoji has no UTF-8 form, and the engine would refuse the whole request.
 * @param {string} _key
 * @param {unknown} value
 */
function withoutLoneSurrogates(_key, value) {
  return typeof value === 'string' ? value.toWellFormed() : value;
}

/** @param {string} program @param {NodeJS.ErrnoException} error */
function describeStartFailure(program, error) {
  if (error.code !== 'ENOENT') return `The engine "${program}" cannot be started: ${error.message}.`;
  const hint = /\s/.test(program) ? ' To give it arguments, write the setting "command" as a list.' : '';
  return `The engine "${program}" was not found.${hint}`;
}

/** @param {number | null} code @param {string | null} signal @param {string} lastNotice */
function describeExit(code, signal, lastNotice) {
  if (signal) return `The engine was ended by ${signal}.`;
  return `The engine exited with code ${code}${lastNotice ? ` (${lastNotice.slice(0, 300)})` : ''}.`;
}
