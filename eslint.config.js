import js from '@eslint/js';
import globals from 'globals';

const IN_A_BROWSER = ['engine/memloft/doors/panel/static/**', 'plugin/browser/**'];

export default [
  js.configs.recommended,
  { ignores: IN_A_BROWSER, languageOptions: { globals: globals.nodeBuiltin } },
  { files: IN_A_BROWSER.map((folder) => `${folder}/*.js`), languageOptions: { globals: globals.browser } },
  { rules: { eqeqeq: 'error', 'prefer-const': 'error' } },
  // The host's stdout carries its answer or its protocol.
  { files: ['plugin/**'], rules: { 'no-console': ['error', { allow: ['error'] }] } },
];
