import assert from 'node:assert/strict';
import { test } from 'node:test';

import { servePanel } from '../../plugin/panel.js';

function routesWith(call) {
  const routes = new Map();
  const register = ({ path, fetch }) => {
    assert.ok(!routes.has(path), `${path} was registered twice`);
    routes.set(path, fetch);
  };
  servePanel({ connection: { fetch: { register } } }, { call });
  return (name, body) => routes.get(`/api/memloft/${name}`)({ json: async () => JSON.parse(body) });
}

test('a host without signed-in routes gets no route at all', () => {
  const register = () => assert.fail('a route that anyone can call was registered');
  servePanel({ connection: { rpc: { handle: register } }, webServer: { register } }, {});
});

test('an engine that is not running gives its reason, to the dialog and to the page', async () => {
  const ask = routesWith(() => Promise.reject(new Error('The engine is being installed.')));
  const page = await ask('index.html');
  assert.deepEqual([page.status, await page.text()], [503, 'The engine is being installed.']);
  const { error } = await (await ask('rpc', '{"id": 1, "method": "panel_list"}')).json();
  assert.equal(error.message, 'The engine is being installed.');
  assert.equal((await ask('rpc', 'nonsense')).status, 400);
});

test('each opening serves the files of the engine that is running then', async () => {
  const file = (text) => ({ type: 'text/plain', text });
  let files = { 'index.html': file('one'), 'old.js': file('old') };
  const ask = routesWith(async () => ({ files, headers: {} }));
  await ask('index.html');
  files = { 'index.html': file('two'), 'new.js': file('new') };
  assert.equal(await (await ask('index.html')).text(), 'two');
  assert.equal(await (await ask('new.js')).text(), 'new');
  assert.equal((await ask('old.js')).status, 404);
});
