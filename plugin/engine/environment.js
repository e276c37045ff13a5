/** What a child process is given of the host's environment, and where programs are found. */

import { accessSync, constants, statSync } from 'node:fs';
import { delimiter, isAbsolute, join } from 'node:path';

export const WINDOWS = process.platform === 'win32';

const NEEDED = [
  /^(PATH|HOME|USER|LOGNAME|LANG|LANGUAGE|TZ|TMPDIR|TEMP|TMP|DSH_HOME)$|^(LC|XDG|MEMLOFT|HF)_/i,
  /^(VIRTUAL_ENV|CONDA_PREFIX|LD_LIBRARY_PATH)$|^PYTHON|^(PYENV|PIP|UV|DYLD|OMP|OPENBLAS)_/i,
  /^(HTTPS?|ALL|NO)_PROXY$|^SSL_CERT_(FILE|DIR)$|^(REQUESTS|CURL)_CA_BUNDLE$/i,
  /^(SYSTEMROOT|SYSTEMDRIVE|WINDIR|COMSPEC|PATHEXT|USERNAME|USERPROFILE|(LOCAL)?APPDATA|PROGRAMDATA)$/i,
];
const CREDENTIAL = /TOKEN|SECRET|PASSWORD|API_?KEY/i;

/** The host's environment holds the model's API key, which the engine has no use for. */
export function reducedEnvironment() {
  return Object.fromEntries(
    Object.entries(process.env).filter(
      ([name]) => NEEDED.some((pattern) => pattern.test(name)) && !CREDENTIAL.test(name),
    ),
  );
}

/** @param {string} name */
export function programFile(name) {
  return WINDOWS ? `${name}.exe` : name;
}

/**
 * Relative entries are passed over: they would run a file from whichever project the host was started in.
 * @param {string} name
 */
export function findOnPath(name) {
  return (process.env.PATH ?? '')
    .split(delimiter)
    .filter((folder) => isAbsolute(folder))
    .map((folder) => join(folder, programFile(name)))
    .find(isProgram);
}

/** @param {string} path */
export function isProgram(path) {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
