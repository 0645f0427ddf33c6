import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';

/** A command that puts a program in `<prefix>/bin`. */
type Installer = (prefix: string) => [string, ...string[]];

export const fromConda =
  (...packages: string[]): Installer =>
  (prefix) => [
    ...(['micromamba', 'create', '--yes', '--quiet', '--prefix', prefix] as const),
    ...['--override-channels', '--channel', 'conda-forge', ...packages],
  ];

/** Unpacked, as installing would start a server. Later releases have `promtool` in a package apart. */
const UNPACK_PROMETHEUS = `mkdir "$1" && cd "$1" && apt-get download '^prom(etheus|tool)$'
  for deb in *.deb; do dpkg-deb -x "$deb" .; done; mv usr/bin bin && rm *.deb`;
const prometheusFromApt: Installer = (prefix) => ['sh', '-ec', UNPACK_PROMETHEUS, 'sh', prefix];

const INSTALLERS: Record<string, Installer> = {
  helm: fromConda('kubernetes-helm'),
  actionlint: fromConda('actionlint'),
  jq: fromConda('jq'),
  prometheus: prometheusFromApt,
  promtool: prometheusFromApt,
};
export const CACHE = join(process.env['XDG_CACHE_HOME'] || join(homedir(), '.cache'), 'headway');

/** A program from PATH, or else from conda-forge or apt into the user's cache. */
export function findTool(name: string) {
  const onPath = spawnSync('sh', ['-c', 'command -v "$1"', 'sh', name], { encoding: 'utf8' });
  if (onPath.status === 0) return onPath.stdout.trim();
  const cached = join(CACHE, name, 'bin', name);
  if (!existsSync(cached) && INSTALLERS[name]) {
    mkdirSync(CACHE, { recursive: true });
    // Two test files may want it at once, and neither must find half of it.
    const own = join(CACHE, `${name}.${process.pid}`);
    const [command, ...args] = INSTALLERS[name](own);
    const { status } = spawnSync(command, args, { stdio: 'ignore' });
    if (status === 0 && !existsSync(cached)) renameSync(own, join(CACHE, name));
    rmSync(own, { recursive: true, force: true });
  }
  return existsSync(cached) ? cached : undefined;
}

/** Gives the folder of its programs. They hold their own path, so it is made in its place. */
export function condaEnvironment(name: string, packages: string[]) {
  const prefix = join(CACHE, name);
  const stamp = join(prefix, 'installed.txt');
  if (!existsSync(stamp)) {
    rmSync(prefix, { recursive: true, force: true });
    const [command, ...args] = fromConda(...packages)(prefix);
    if (spawnSync(command, args, { stdio: 'inherit' }).status !== 0)
      throw new Error(`micromamba could not install ${packages.join(', ')}`);
    writeFileSync(stamp, packages.join('\n'));
  }
  return join(prefix, 'bin');
}
