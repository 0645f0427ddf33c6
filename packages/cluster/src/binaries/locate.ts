import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { messageOf } from '@headway-k8s/core/internal';
import { UserError } from '@headway-k8s/core/runtime';
import { isExecutable, runProgram } from '../host.js';
import { cachedFolder, type CacheRequest } from './cache.js';
import { BINARY_NAMES, condaForge, releases, type Binaries } from './sources.js';

const KUBERNETES_VERSION = '1.34.3';

interface Search extends Pick<CacheRequest, 'onProgress' | 'signal'> {
  readonly binaries?: string;
}

/** Takes each binary from the folder that the user named, and any missing ones from the cache. */
export async function locateBinaries(search: Search, env = process.env): Promise<Binaries> {
  const named = [search.binaries, env.HEADWAY_BINARIES, env.KUBEBUILDER_ASSETS].find(Boolean);
  const own = named && resolve(named);
  const isOwn = (name: string) => !!own && isExecutable(join(own, name));
  if (own && !isOwn('kube-apiserver')) {
    throw new UserError(
      `${own} was named as the folder of Kubernetes binaries, but has no kube-apiserver that can be run.`,
    );
  }

  const cached = BINARY_NAMES.every(isOwn)
    ? ''
    : await cachedFolder({
        cache: join(resolve(env.XDG_CACHE_HOME || join(homedir(), '.cache')), 'headway'),
        // An envtest folder has no scheduler. Fetch the API server's version, because a newer
        // scheduler never becomes ready.
        version: own ? await versionOf(join(own, 'kube-apiserver')) : KUBERNETES_VERSION,
        source: condaForge(env.PATH) ?? releases(),
        onProgress: search.onProgress,
        signal: search.signal,
      });
  const paths = BINARY_NAMES.map((name) => [name, join(own && isOwn(name) ? own : cached, name)]);
  return Object.fromEntries(paths) as Binaries;
}

async function versionOf(apiServer: string): Promise<string> {
  const output = await runProgram(apiServer, ['--version']).catch(messageOf);
  const version = /^Kubernetes v(\d+\.\d+\.\d+)/.exec(output)?.[1];
  if (!version) throw new UserError(`Cannot tell the version of ${apiServer}: ${output.trim()}`);
  return version;
}
