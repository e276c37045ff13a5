// The 0.2.1 wheel packs one of its own packages where an importer cannot find it, so its web page fails to
// load even with no plugin installed. This points the importer at the copy that is there.

const { registerHooks } = require('node:module');

const MISPLACED = '@deepseek-ai/dsh-host-directory-picker';
const PACKED = 'file:///snapshot/node/node_modules/@deepseek-ai/dsh/node_modules';
const COPY = `${PACKED}/${MISPLACED}-browse/node_modules/${MISPLACED}/lib/index.js`;

registerHooks({
  resolve: (specifier, context, next) =>
    specifier === MISPLACED ? { url: COPY, format: 'module', shortCircuit: true } : next(specifier, context),
});
