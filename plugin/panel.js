/** The panel's routes, behind the host's login. The page comes from the engine, so the two always match. */

import { BadInputError } from './engine/connection.js';
import { messageOf } from './notices.js';

const BASE = '/api/memloft/';
const PAGE = 'index.html';
const [BAD_INPUT, UNAVAILABLE] = [-32602, -32000];

/** @typedef {{files: Record<string, {type: string, text: string}>, headers: Record<string, string>}} Site */

/**
 * @param {import('./host.js').Context} ctx one that has the service `connection`
 * @param {import('./engine/supervisor.js').Supervisor} engine
 */
export function servePanel(ctx, engine) {
  // An older host has only routes that anyone on the machine can call.
  const routes = ctx.connection?.fetch;
  if (!routes) return;
  /** @type {Site} */
  let site = { files: {}, headers: {} };
  /** @type {Set<string>} */
  const routed = new Set();

  /** @param {string} name @param {string} method @param {(request: Request) => Promise<Response>} fetch */
  const route = (name, method, fetch) => {
    if (routed.has(name)) return;
    routed.add(name);
    routes.register({ path: BASE + name, methods: [method], requestBody: 'buffered', fetch });
  };

  /** @param {string} name */
  const send = (name) => {
    const file = site.files[name];
    if (!file) return refusal(404, 'The panel has no such page.');
    return new Response(file.text, { headers: { ...site.headers, 'Content-Type': file.type } });
  };

  route('rpc', 'POST', (request) => relay(request, engine));
  route(PAGE, 'GET', async () => {
    try {
      site = await engine.call('panel_files', {});
    } catch (error) {
      return refusal(503, messageOf(error));
    }
    // The host matches whole paths only, and only the engine knows which files its page has.
    for (const name of Object.keys(site.files)) route(name, 'GET', async () => send(name));
    return send(PAGE);
  });
}

/** @param {Request} request @param {import('./engine/supervisor.js').Supervisor} engine */
async function relay(request, engine) {
  /** @type {any} */
  const call = await request.json().catch(() => null);
  if (typeof call?.method !== 'string') return refusal(400, 'The body must be one JSON-RPC request.');
  if (!call.method.startsWith('panel_')) return refusal(403, "Only the panel's own methods are served here.");
  const outcome = await engine.call(call.method, call.params ?? {}).then(
    (result) => ({ result }),
    (error) => ({
      error: { code: error instanceof BadInputError ? BAD_INPUT : UNAVAILABLE, message: messageOf(error) },
    }),
  );
  return Response.json(
    { jsonrpc: '2.0', id: call.id, ...outcome },
    { headers: { 'Cache-Control': 'no-store' } },
  );
}

/** @param {number} status @param {string} reason */
function refusal(status, reason) {
  return new Response(reason, { status, headers: { 'Content-Type': 'text/plain; charset=utf-8' } });
}
