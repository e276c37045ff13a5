/** Exports and imports pass in pieces, because one line of the protocol holds at most 8 MB. */

import { h } from '../dom.js';
import { call, job } from '../rpc.js';

const PIECE_BYTES = 1024 * 1024;
const DOWNLOAD_START_MS = 60_000;

/** @param {'jsonl' | 'markdown'} format */
export async function saveExport(format) {
  const { id } = await job('export', { format });
  const pieces = [];
  for (let done = false, data; !done;) {
    ({ data, done } = await call('download', { id }));
    pieces.push(Uint8Array.from(atob(data), (character) => character.charCodeAt(0)));
  }
  const href = URL.createObjectURL(new Blob(pieces, { type: 'application/octet-stream' }));
  const today = new Date().toLocaleDateString('sv'); // year first
  h('a', { href, download: `memloft-${today}.${format === 'jsonl' ? 'jsonl' : 'md'}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_START_MS);
}

/**
 * The bytes go as they are, so that the engine reads the encoding as it would from a terminal.
 * @param {File} file
 * @returns {Promise<{added: number, updated: number, alreadyPresent: number, forgotten: number, warnings: string[]}>}
 */
export async function importFile(file) {
  let id = null;
  for (let start = 0; start < file.size || !id; start += PIECE_BYTES) {
    const bytes = new Uint8Array(await file.slice(start, start + PIECE_BYTES).arrayBuffer());
    const data = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(''));
    ({ id } = await call('upload', { id, data, size: file.size }));
  }
  return job('import', { id });
}
