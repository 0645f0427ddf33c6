// Changes a kubeconfig's text, and keeps its mode, its owner and the links to it.
import { randomUUID } from 'node:crypto';
import { constants, type Stats } from 'node:fs';
import * as fs from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';

const LOCK_ATTEMPTS = 20;
const LOCK_RETRY_MS = 50;
/** A file may be writable though its folder is not, it is another's, or it is a mount point. */
const CANNOT_REPLACE = ['EACCES', 'EPERM', 'EROFS', 'EBUSY'];

const codeOf = (error: unknown): string => (error as NodeJS.ErrnoException).code ?? '';

/** kubectl holds its lock for a moment, so one that stays was left by a crash and is passed over. */
async function takeLock(lock: string): Promise<boolean> {
  for (let attempt = 0; attempt < LOCK_ATTEMPTS; attempt++) {
    const failure = await fs.writeFile(lock, '', { flag: 'wx' }).catch(codeOf);
    if (failure !== 'EEXIST') return failure === undefined;
    await sleep(LOCK_RETRY_MS);
  }
  return false;
}

/** In one step, so that neither a reader nor a full disk finds half a file. */
async function replace(path: string, text: string, { mode, uid, gid }: Stats): Promise<boolean> {
  const draft = `${path}.${randomUUID()}`;
  try {
    await fs.writeFile(draft, text, { flag: 'wx', mode: 0o600, flush: true });
    await fs.chown(draft, uid, gid);
    await fs.chmod(draft, mode);
    await fs.rename(draft, path);
    return true;
  } catch (error) {
    await fs.unlink(draft).catch(() => undefined);
    if (CANNOT_REPLACE.includes(codeOf(error))) return false;
    throw error;
  }
}

export async function rewriteKubeconfig(
  path: string,
  change: (text: string) => string,
): Promise<void> {
  const real = await fs.realpath(path);
  const stats = await fs.stat(real);
  if (!stats.isFile() || (stats.mode & 0o222) === 0) throw new Error('it is read-only');
  await fs.access(real, constants.W_OK);
  const lock = `${path}.lock`;
  const isLocked = await takeLock(lock);
  try {
    const text = change(await fs.readFile(real, 'utf8'));
    // A new file would leave the other hard links with the old text.
    if (stats.nlink > 1 || !(await replace(real, text, stats))) await fs.writeFile(real, text);
  } finally {
    if (isLocked) await fs.rm(lock, { force: true });
  }
}
