// What the suite takes from Debian and conda-forge.
import { spawnSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { fromConda } from '../../e2e/harness/cache.js';
import { cached, run, say } from './host.js';

const HOST_PACKAGES = [
  ...['qemu-system-x86', 'mmdebstrap', 'debian-archive-keyring', 'e2fsprogs'],
  ...['buildah', 'busybox-static', 'iproute2', 'ca-certificates'],
];

export function installHostPackages(): void {
  const missing = HOST_PACKAGES.filter((name) => {
    const query = spawnSync('dpkg-query', ['--show', '--showformat=${db:Status-Status}', name]);
    return String(query.stdout) !== 'installed';
  });
  if (missing.length === 0) return;
  say(`Installing ${missing.join(', ')}`);
  const env = { ...process.env, DEBIAN_FRONTEND: 'noninteractive' };
  run('apt-get', ['update'], { env });
  run('apt-get', ['install', '--yes', '--no-install-recommends', ...missing], { env });
}

/** A folder with these packages' programs in `bin`. */
export function condaPrefix(name: string, packages: string[]): string {
  const folder = cached(name, packages, (into) => {
    const [command, ...args] = fromConda(...packages)(join(into, 'prefix'));
    run(command, args);
  });
  return join(folder, 'prefix');
}

/** Unpacks a minimal Debian 13 into `root`. */
export function bootstrapDebian(root: string, packages: string[] = []): void {
  const include = packages.map((name) => `--include=${name}`);
  run('mmdebstrap', ['--variant=essential', ...include, 'trixie', root]);
  for (const own of ['hostname', 'resolv.conf']) rmSync(join(root, 'etc', own), { force: true });
}
