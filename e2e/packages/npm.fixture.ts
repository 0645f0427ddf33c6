import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterAll } from '@jest/globals';
import { run as runProgram } from '../harness/run.js';

export const root = fileURLToPath(new URL('../..', import.meta.url));
export const OPERATORS = ['jobset', 'queue', 'ray', 'training'] as const;
/** Enough for a cold npm cache, or a first compile, on a busy machine. */
export const SLOW = 900_000;

const scratch = mkdtempSync(join(tmpdir(), 'headway-packages-'));
afterAll(() => rmSync(scratch, { recursive: true, force: true, maxRetries: 5 }), SLOW);
export const emptyFolder = () => mkdtempSync(join(scratch, 'folder-'));

export const readJson = (...path: string[]) => JSON.parse(readFileSync(join(...path), 'utf8'));

/** Those that are published. */
export const PACKAGES = readdirSync(join(root, 'packages')).filter(
  (name) => !readJson(root, 'packages', name, 'package.json').private,
);

/** `npm test` points these at the checkout, whose programs a user would not have. */
const usersEnv = {
  ...Object.fromEntries(
    Object.entries(process.env).filter(
      ([name]) => !/^(npm_(package|lifecycle)_|npm_config_local_prefix$|INIT_CWD$)/.test(name),
    ),
  ),
  PATH: process.env.PATH.split(':')
    .filter((folder) => !folder.startsWith(root))
    .join(':'),
  npm_config_prefer_offline: 'true',
  npm_config_audit: 'false',
};

/** Runs a program as a user would, outside the checkout's environment. */
export function run(cwd: string, [command, ...args]: string[], env = {}) {
  return runProgram(command, args, { cwd, env: { ...usersEnv, ...env }, timeout: SLOW });
}

/** The tarballs, by folder name. Setup has made the bundles, which other tests are running. */
export async function packAll() {
  await run(root, ['npx', 'tsc', '-b', ...PACKAGES.map((name) => `packages/${name}`)]);
  const folder = emptyFolder();
  const flags = ['--json', '--ignore-scripts', '--pack-destination', folder];
  const packed = JSON.parse(await run(root, ['npm', 'pack', '--workspace=packages', ...flags]));
  return Object.fromEntries(
    packed.map(({ name, filename, files }) => [
      name.split('/')[1],
      { path: join(folder, filename), files: files.map(({ path }) => path) },
    ]),
  );
}

/** A project in which any of our packages that the named ones ask for comes from its tarball. */
export function projectFor(tarballs, named: string[]) {
  const folder = emptyFolder();
  const overrides = Object.fromEntries(
    PACKAGES.filter((name) => !named.includes(name)).map((name) => [
      `@headway-k8s/${name}`,
      `file:${tarballs[name].path}`,
    ]),
  );
  writeFileSync(join(folder, 'package.json'), JSON.stringify({ name: 'consumer', overrides }));
  return folder;
}

export async function installAlone(tarballs, name: string) {
  const folder = projectFor(tarballs, [name]);
  await run(folder, ['npm', 'install', '--ignore-scripts', tarballs[name].path]);
  return folder;
}

export const installedIn = (folder: string) =>
  Object.keys(readJson(folder, 'node_modules/.package-lock.json').packages).map((path) =>
    path.split('node_modules/').at(-1),
  );

export const binIn = (folder: string, name: string) => join(folder, 'node_modules/.bin', name);

/** Imports them as a bundle in that folder would, and gives the types of their main exports. */
export function loadTestcontainersIn(folder: string) {
  const program = `
    import { K3sContainer } from '@testcontainers/k3s';
    import { GenericContainer } from 'testcontainers';
    console.log(typeof K3sContainer, typeof GenericContainer);`;
  return run(folder, [process.execPath, '--input-type=module', '--eval', program]);
}
