/** A small imitation of the host, for the failures that the real one is too slow to go through. */

import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';

import { apply } from '../../plugin/index.js';

export const ENGINE = [process.execPath, fileURLToPath(new URL('scripted-engine.js', import.meta.url))];

const SCRATCH = mkdtempSync(join(tmpdir(), 'memloft-plugin-'));
process.on('exit', () => rmSync(SCRATCH, { recursive: true, force: true }));

export function temporaryFolder() {
  return mkdtempSync(join(SCRATCH, 'test-'));
}

export function setEnvironment(t, values) {
  const before = { ...process.env };
  Object.assign(process.env, values);
  t.after(() => {
    for (const name of Object.keys(values)) delete process.env[name];
    Object.assign(process.env, before);
  });
}

export async function until(condition) {
  const giveUp = Date.now() + 60_000;
  while (!(await condition())) {
    assert.ok(Date.now() < giveUp, `never became true: ${condition}`);
    await sleep(10);
  }
}

export function isAlive(pid) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

/** A home for the scripted engine, and what the engine was sent there. */
export function scriptedHome(script = {}) {
  const home = temporaryFolder();
  writeFileSync(join(home, 'script.json'), JSON.stringify(script));
  const log = () => {
    const path = join(home, 'calls.jsonl');
    const lines = existsSync(path) ? readFileSync(path, 'utf8').split('\n').slice(0, -1) : [];
    return lines.map((line) => JSON.parse(line));
  };
  const calls = (method) => log().flatMap((call) => (call.method === method ? [call.params] : []));
  return { home, log, calls };
}

export function message(text, source = { kind: 'user' }) {
  return { id: randomUUID(), role: 'user', content: [{ type: 'text', text }], source };
}

export function startHost(t, script = {}, config = {}) {
  const engine = scriptedHome(script);
  const listeners = {};
  const sessions = new Map();
  const host = { ...engine, tools: {}, sections: [], notices: [], folders: new Map() };
  t.mock.method(console, 'error', (text) => host.notices.push(text));
  const services = {
    sessions,
    workingDirectory: host.folders,
    dshHomePath: (...parts) => join('/dsh', ...parts),
  };
  const ctx = {
    get: (name) => services[name],
    on: (event, listener) => (listeners[event] = listener),
    effect: (start) => (host.close = start()),
    inject: (_services, use) => use(ctx),
    tools: { register: (tool) => (host.tools[tool.name] = tool) },
    commands: { register: (command) => (host.command = command) },
    systemPrompt: { section: (section) => host.sections.push(section) },
  };
  apply(ctx, { home: engine.home, command: ENGINE, ...config });
  t.after(() => host.close());

  host.session = (id, header = {}) => {
    sessions.set(id, { id, header: { version: 4, cwd: '/project', ...header } });
    return sessions.get(id);
  };
  host.subagent = (id, parent) => host.session(id, { origin: 'subagent', parentSession: parent.id });
  host.emit = (session, type, data = {}) => listeners['session/event'](session, { type, data, time: 1e12 });
  host.preStep = (session, messages, { step = 1, signal, kind = 'enter' } = {}) =>
    listeners['agent/pre-step']({ agent: { session }, messages, step, signal }, async () => ({
      kind,
      messages,
    }));
  /** Start a turn, and give the messages that the plugin added to it. */
  host.begin = async (session, ...prompts) => {
    const messages = prompts.map((prompt) => (typeof prompt === 'string' ? message(prompt) : prompt));
    host.emit(session, 'turn/start');
    const decision = await host.preStep(session, messages);
    for (const entered of decision.messages) host.emit(session, 'user/message', entered);
    return decision.messages.slice(messages.length);
  };
  host.say = (session, text, ...blocks) =>
    host.emit(session, 'assistant/message', { message: { content: [{ type: 'text', text }, ...blocks] } });
  host.end = (session, kind = 'completed') => {
    host.emit(session, 'turn/end', { reason: { kind } });
    return listeners['session/flush'](session);
  };
  host.turn = async (session, prompt, reply = 'Done.') => {
    const added = await host.begin(session, prompt);
    host.say(session, reply);
    await host.end(session);
    return added;
  };
  host.use = (session, name, args, signal) => host.tools[name].execute(args, { agent: { session }, signal });
  host.slash = (session, rawInput = '') => host.command.handler({ agent: { session }, rawInput });
  return host;
}
