import { mkdir, mkdtemp, readdir, rename, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { messageOf } from '@headway-k8s/core/internal';
import { UserError } from '@headway-k8s/core/runtime';
import { isExecutable } from '../host.js';
import { BINARY_NAMES, type BinarySource } from './sources.js';

const PARTIAL = 'partial-';
const ABANDONED_AFTER_MS = 6 * 3600_000;

export interface CacheRequest {
  readonly cache: string;
  readonly version: string;
  readonly source: BinarySource;
  readonly onProgress?: (step: string) => void;
  readonly signal?: AbortSignal;
}

/**
 * Returns a folder that holds every binary. The folder is created by one rename, so an interrupted
 * download never looks finished, and concurrent starts need no lock.
 */
export async function cachedFolder(request: CacheRequest): Promise<string> {
  const { cache, version, source, onProgress, signal } = request;
  const folder = join(cache, `kubernetes-${version}-${process.platform}-${process.arch}`);
  const isComplete = () => BINARY_NAMES.every((name) => isExecutable(join(folder, name)));
  if (isComplete()) return folder;

  onProgress?.(`Fetching Kubernetes ${version} and etcd from ${source.name}, for the first run`);
  let scratch: string | undefined;
  try {
    await mkdir(cache, { recursive: true, mode: 0o700 });
    await removeAbandoned(cache);
    scratch = await mkdtemp(join(cache, PARTIAL));
    await source.fetch(version, join(scratch, 'fetched'), signal);

    const staged = join(scratch, 'staged');
    await mkdir(staged);
    for (const name of BINARY_NAMES) {
      await rename(join(scratch, 'fetched/bin', name), join(staged, name));
    }
    await rename(staged, folder).catch(async () => {
      if (isComplete()) return;
      await rm(folder, { recursive: true, force: true });
      await rename(staged, folder);
    });
    return folder;
  } catch (error) {
    signal?.throwIfAborted();
    if (isComplete()) return folder;
    throw new UserError(
      `Cannot get Kubernetes ${version} from ${source.name}: ${messageOf(error)}. ` +
        `To use your own copy, set HEADWAY_BINARIES to a folder with ${BINARY_NAMES.join(', ')}.`,
    );
  } finally {
    if (scratch) await rm(scratch, { recursive: true, force: true, maxRetries: 3 });
  }
}

async function removeAbandoned(cache: string): Promise<void> {
  for (const name of (await readdir(cache)).filter((name) => name.startsWith(PARTIAL))) {
    const path = join(cache, name);
    const changed = (await stat(path).catch(() => undefined))?.mtimeMs ?? Infinity;
    if (Date.now() - changed > ABANDONED_AFTER_MS) await rm(path, { recursive: true, force: true });
  }
}
