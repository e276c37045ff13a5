/** What a child process is given of the host's environment, and where programs are found. */

import { accessSync, constants, statSync } from 'node:fs';
import { delimiter, isAbsolute, join } from 'node:path';

export const WINDOWS = process.platform === 'win32';

const NEEDED = [
  /^(PATH|HOME|USER|LOGNAME|LANG|LANGUAGE|TZ|TMPDIR|TEMP|TMP|DSH_HOME)$|^(LC|XDG|MEMLOFT|HF)_/i,
  /^(VIRTUAL_ENV|CONDA_PREFIX|LD_LIBRARY_PATH)$|^PYTHON|^(PYENV|PIP|UV|DYLD|OMP|OPENBLAS)_/i,
  /^(HTTPS?|ALL|NO)_PROXY$|^SSL_CERT_(FILE|DIR)$|^(REQUESTS|CURL)_CA_BUNDLE$/i,
  /^(SYSTEMROOT|SYSTEMDRIVE|WINDIR|COMSPEC|PATHEXT|USERNAME|USERPROFILE|(LOCAL)?APPDATA|PROGRAMDATA)$/i,
  /^(PROGRAMFILES|PROCESSOR_ARCHITE(CTURE|W6432)|ONEDRIVE(CONSUMER|COMMERCIAL)?)$/i,
];
const CREDENTIAL = /TOKEN|SECRET|PASSWORD|API_?KEY/i;

/** The host's environment holds the model's API key, which the engine has no use for. */
export function reducedEnvironment() {
  const kept = Object.entries(process.env).filter(
    ([name]) => NEEDED.some((pattern) => pattern.test(name)) && !CREDENTIAL.test(name),
  );
  // The plugin reads the engine's notices as UTF-8, whatever the locale.
  return { ...Object.fromEntries(kept), PYTHONIOENCODING: 'utf-8' };
}

/** @param {string} name */
export function programFile(name) {
  return WINDOWS ? `${name}.exe` : name;
}

/** Relative entries are passed over: they would run a file from whichever project the host was started in. */
export function pathFolders() {
  return (process.env.PATH ?? '').split(delimiter).filter((folder) => isAbsolute(folder));
}

/** @param {string} name @param {string[]} folders */
export function findAll(name, folders, { shims = false } = {}) {
  const files = [programFile(name), ...(WINDOWS && shims ? [`${name}.cmd`, `${name}.bat`] : [])];
  return [...new Set(folders)].flatMap((folder) => files.map((file) => join(folder, file))).filter(isProgram);
}

/** @param {string} name */
export function findOnPath(name) {
  return findAll(name, pathFolders())[0];
}

/** @param {string} path */
export function isProgram(path) {
  try {
    accessSync(path, constants.X_OK);
    // A program from the Microsoft Store is an alias, which runs although Node cannot stat it.
    return WINDOWS || statSync(path).isFile();
  } catch {
    return false;
  }
}
