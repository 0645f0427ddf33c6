// Builds every image that the Node pulls, each into an OCI layout named for its repository.
import { cpSync, mkdirSync, readFileSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { cached, NODE_CACHE, run, say, writeFiles } from './host.js';
import { bootstrapDebian, condaPrefix } from './install.js';

export const OPERATORS = ['jobset', 'training', 'ray', 'queue'];
export const PAUSE_IMAGE = 'pause:latest';
export const LAYOUTS = join(NODE_CACHE, 'layouts');

const NODE_VERSION = '24';
const CA_BUNDLE = 'etc/ssl/certs/ca-certificates.crt';

function buildah(...args: string[]): string {
  return run('buildah', [`--root=${join(NODE_CACHE, 'containers')}`, ...args]);
}

/** An image of one layer: the folder's files. */
function imageOf(root: string, name: string, config: string[] = []): void {
  const container = buildah('from', 'scratch');
  buildah('add', container, root, '/');
  buildah('config', '--env=PATH=/usr/local/bin:/usr/bin:/bin', ...config, container);
  buildah('commit', '--rm', '--timestamp=0', container, name);
}

function publish(image: string, repository: string): void {
  const layout = join(LAYOUTS, repository);
  rmSync(layout, { recursive: true, force: true });
  mkdirSync(LAYOUTS, { recursive: true });
  buildah('push', image, `oci:${layout}`);
}

/** The libraries that a program in `root` loads, by their paths there. */
function librariesOf(root: string, program: string): string[] {
  const lines = run('chroot', [root, '/lib64/ld-linux-x86-64.so.2', '--list', program]);
  return [...lines.matchAll(/(\/\S+) \(0x/g)].map(([, path]) => path);
}

/** Under the names that the Dockerfile gives its bases: Debian 13 with Node, and Node with no shell. */
function buildStandInBases(dockerfile: string): void {
  const [builder, runner] = [...dockerfile.matchAll(/^FROM (?:--\S+ )?(\S+)/gm)].map(([, name]) =>
    name.replace('${NODE_VERSION}', NODE_VERSION),
  );
  const nodejs = condaPrefix('nodejs', [`nodejs=${NODE_VERSION}`]);
  cached('bases', [builder, runner, nodejs], (folder) => {
    const full = join(folder, 'full');
    const bare = join(folder, 'bare');
    bootstrapDebian(full);
    cpSync(nodejs, join(full, 'nodejs'), { recursive: true, verbatimSymlinks: true });
    cpSync(join('/', CA_BUNDLE), join(full, CA_BUNDLE));
    imageOf(full, builder, [
      '--env=PATH=/nodejs/bin:/usr/bin',
      `--env=NODE_EXTRA_CA_CERTS=/${CA_BUNDLE}`,
    ]);

    for (const path of ['/nodejs/bin/node', ...librariesOf(full, '/nodejs/bin/node')]) {
      mkdirSync(dirname(join(bare, path)), { recursive: true });
      run('cp', ['--dereference', join(full, path), join(bare, path)]);
    }
    writeFiles(bare, { 'etc/nsswitch.conf': 'hosts: files dns\n' });
    imageOf(bare, runner);
    for (const root of [full, bare]) rmSync(root, { recursive: true });
  });
}

/** BusyBox, also as `alpine` and as the sandbox, and with a `ray` that only waits as `ray`. */
export function buildJobImages(): void {
  cached('job-images', [], (root) => {
    cpSync('/bin/busybox', join(root, 'bin/busybox'));
    run('chroot', [root, '/bin/busybox', '--install', '-s', '/bin']);
    mkdirSync(join(root, 'tmp'));
    run('chmod', ['1777', join(root, 'tmp')]);
    imageOf(root, 'busybox', ['--cmd=sh']);
    publish('busybox', 'busybox');
    publish('busybox', 'alpine');

    const wait = 'trap exit TERM; sleep inf & wait';
    imageOf(root, 'pause', [`--entrypoint=${JSON.stringify(['/bin/sh', '-c', wait])}`]);
    publish('pause', 'pause');

    writeFiles(root, {
      'bin/bash': '#!/bin/sh\nexec /bin/sh "$@"\n',
      'bin/ray': `#!/bin/sh\n[ "$1" = start ] || exit 0\necho "ray $*"\n${wait}\n`,
    });
    imageOf(root, 'ray');
    publish('ray', 'ray');
    // The registry holds back a layer, which the Node must not have from another image.
    writeFiles(root, { slow: '' });
    imageOf(root, 'slow');
    publish('slow', 'slow');
  });
}

export function buildImages(checkout: string, { realBases }: { realBases: boolean }): void {
  const dockerfile = join(checkout, 'deploy/Dockerfile');
  if (!realBases) buildStandInBases(readFileSync(dockerfile, 'utf8'));
  for (const operator of OPERATORS) {
    const name = `headway-${operator}-operator`;
    say(`Building ${name} over ${realBases ? 'the real' : 'stand-in'} bases`);
    buildah(
      ...['build', '--isolation=chroot', '--layers', realBases ? '--pull-always' : '--pull-never'],
      ...[`--file=${dockerfile}`, `--ignorefile=${dockerfile}.dockerignore`, `--tag=${name}`],
      ...[`--build-arg=OPERATOR=${operator}`, `--build-arg=NODE_VERSION=${NODE_VERSION}`, checkout],
    );
    publish(name, name);
  }
  // Each build of a changed checkout would leave half a gigabyte of layers.
  buildah('rmi', '--prune');
}
