import js from '@eslint/js';
import globals from 'globals';

export default [
  js.configs.recommended,
  { languageOptions: { globals: globals.nodeBuiltin }, rules: { eqeqeq: 'error', 'prefer-const': 'error' } },
  // The host's stdout carries its answer or its protocol.
  { files: ['plugin/**'], rules: { 'no-console': ['error', { allow: ['error'] }] } },
];
