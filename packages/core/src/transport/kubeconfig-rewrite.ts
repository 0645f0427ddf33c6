// Rewrites a kubeconfig, and keeps its mode, its owner and any links to it.
import { randomUUID } from 'node:crypto';
import { constants, type Stats } from 'node:fs';
import * as fs from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';

const LOCK_ATTEMPTS = 20;
const LOCK_RETRY_MS = 50;
/**
 * Errors after which a file may still be written in place: a read-only folder, another owner or a
 * mount point.
 */
const CANNOT_REPLACE = ['EACCES', 'EPERM', 'EROFS', 'EBUSY'];

const codeOf = (error: unknown): string => (error as NodeJS.ErrnoException).code ?? '';

/**
 * Takes kubectl's lock file. kubectl holds it only briefly, so one that stays is from a crash and
 * is ignored.
 */
async function takeLock(lock: string): Promise<boolean> {
  for (let attempt = 0; attempt < LOCK_ATTEMPTS; attempt++) {
    const failure = await fs.writeFile(lock, '', { flag: 'wx' }).catch(codeOf);
    if (failure !== 'EEXIST') return failure === undefined;
    await sleep(LOCK_RETRY_MS);
  }
  return false;
}

/** Replaces the file atomically, so that neither a reader nor a full disk finds half of it. */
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
    // Write in place if there are hard links, since replacing the file would leave them with the
    // old text.
    if (stats.nlink > 1 || !(await replace(real, text, stats))) await fs.writeFile(real, text);
  } finally {
    if (isLocked) await fs.rm(lock, { force: true });
  }
}
