import * as fs from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';

export interface Mount {
  /** A file or folder of the host. */
  readonly source: string;
  /** Where the container sees it. */
  readonly target: string;
  readonly readOnly?: boolean;
}

const DEVICES = ['null', 'zero', 'full', 'random', 'urandom', 'tty'];
const DEVICE_LINKS = {
  fd: '/proc/self/fd',
  stdin: '/proc/self/fd/0',
  stdout: '/proc/self/fd/1',
  stderr: '/proc/self/fd/2',
  ptmx: 'pts/ptmx',
};
/** Each container has its own copy of these folders, without the host's contents. */
const OWN_FOLDERS = ['/dev', '/proc', '/tmp', '/run/nscd', '/run/secrets'];

const isWithin = (path: string, folder: string) =>
  path === folder || path.startsWith(folder === '/' ? '/' : `${folder}/`);

/**
 * Lays out a container's root in the empty folder `root`, and returns the fstab that completes it.
 * The host's folders are bind-mounted, and are never written to. If a mount point is missing, its
 * parents are created inside `root`, and the host's other entries are bind-mounted beside it.
 */
export function layOutRoot(root: string, mounts: readonly Mount[], workingDir: string): string {
  const wanted = mounts
    .map((mount) => ({ ...mount, target: onHost(mount.target) }))
    .sort((a, b) => a.target.length - b.target.length);
  const enclosing = (path: string, among: readonly Mount[]) =>
    among.findLast(({ target }) => isWithin(path, target));
  const place = (path: string, outer: Mount | undefined) =>
    outer ? join(outer.source, relative(outer.target, path)) : join(root, path);

  const workPath = onHost(workingDir);
  const workMount = enclosing(workPath, wanted);
  const outermost = wanted.filter(({ target }, i) => !enclosing(target, wanted.slice(0, i)));
  const own = [
    ...OWN_FOLDERS,
    ...outermost.filter((mount) => !fitsHost(mount)).map(({ target }) => target),
    ...(workMount || fs.existsSync(workPath) ? [] : [workPath]),
  ];
  const isOwn = (path: string) => own.some((folder) => isWithin(path, folder));

  const table = [...bindHost(root, '/', own), ...layOutDevices(root)];
  for (const folder of OWN_FOLDERS) fs.mkdirSync(join(root, folder), { recursive: true });
  table.push(entry('proc', join(root, 'proc'), 'proc', 'nosuid,nodev,noexec'));

  wanted.forEach(({ source, target, readOnly }, index) => {
    const outer = enclosing(target, wanted.slice(0, index));
    if (outer || isOwn(target)) makeMountPoint(place(target, outer), isFolder(source));
    // A user namespace may not clear these two flags, which a plain `ro` would.
    const options = readOnly ? 'rbind,ro,nosuid,nodev' : 'rbind';
    table.push(entry(source, join(root, target), 'none', options));
  });
  if (workMount || isOwn(workPath)) makeMountPoint(place(workPath, workMount), true);
  return table.join('');
}

/** Keeps programs on `searchPath` working, such as a virtualenv's, though they are under `/tmp`. */
export function programFolders(searchPath: string): Mount[] {
  const folders = searchPath
    .split(':')
    .filter((folder) => fs.existsSync(folder))
    .flatMap((folder) => /^\/tmp\/[^/]+/.exec(resolve(folder)) ?? []);
  return [...new Set(folders)].map((folder) => ({ source: folder, target: folder }));
}

function bindHost(root: string, folder: string, own: readonly string[]): string[] {
  fs.mkdirSync(join(root, folder), { recursive: true });
  return entriesOf(folder).flatMap((item) => {
    const path = join(folder, item.name);
    if (own.includes(path)) return [];
    if (own.some((other) => isWithin(other, path))) return bindHost(root, path, own);
    if (item.isSymbolicLink()) {
      fs.symlinkSync(fs.readlinkSync(path), join(root, path));
      return [];
    }
    makeMountPoint(join(root, path), item.isDirectory());
    // `nofail`, because the host's entry may be gone by the time it is mounted.
    return [entry(path, join(root, path), 'none', 'rbind,nofail')];
  });
}

function layOutDevices(root: string): string[] {
  const dev = join(root, 'dev');
  fs.mkdirSync(join(dev, 'pts'), { recursive: true });
  for (const [name, target] of Object.entries(DEVICE_LINKS))
    fs.symlinkSync(target, join(dev, name));
  const devices = DEVICES.filter((name) => fs.existsSync(`/dev/${name}`));
  for (const name of devices) makeMountPoint(join(dev, name), false);
  return [
    ...devices.map((name) => entry(`/dev/${name}`, join(dev, name), 'none', 'bind')),
    entry('devpts', join(dev, 'pts'), 'devpts', 'newinstance,ptmxmode=0666'),
  ];
}

/** Follows the host's links, such as `/var/run`, as the container will. */
function onHost(path: string): string {
  const absolute = resolve('/', path);
  if (absolute === '/' || OWN_FOLDERS.includes(absolute)) return absolute;
  const here = join(onHost(dirname(absolute)), basename(absolute));
  if (OWN_FOLDERS.some((folder) => isWithin(here, folder))) return here;
  return fs.existsSync(here) ? fs.realpathSync(here) : here;
}

function fitsHost({ source, target }: Mount): boolean {
  return fs.existsSync(target) && isFolder(target) === isFolder(source);
}

function entriesOf(folder: string): fs.Dirent[] {
  try {
    return fs.readdirSync(folder, { withFileTypes: true });
  } catch {
    // The folder is another user's, such as /root, so the container sees it empty.
    return [];
  }
}

function isFolder(path: string): boolean {
  return fs.statSync(path).isDirectory();
}

function makeMountPoint(path: string, folder: boolean): void {
  if (fs.existsSync(path)) return;
  fs.mkdirSync(folder ? path : dirname(path), { recursive: true });
  if (!folder) fs.writeFileSync(path, '');
}

function entry(source: string, target: string, type: string, options: string): string {
  const octal = (char: string) => `\\${char.charCodeAt(0).toString(8).padStart(3, '0')}`;
  const field = (path: string) => path.replace(/[ \t\n\r\v\f\\]/g, octal);
  return `${field(source)} ${field(target)} ${type} ${options} 0 0\n`;
}
