import { createHash } from 'node:crypto';
import { createWriteStream } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { messageOf } from '@headway-k8s/core/internal';
import { findProgram, runProgram } from '../host.js';

export const BINARY_NAMES = [
  'etcd',
  'kube-apiserver',
  'kube-controller-manager',
  'kube-scheduler',
  'kubectl',
] as const;

/** The path of each program that a local cluster needs. */
export type Binaries = Readonly<Record<(typeof BINARY_NAMES)[number], string>>;

/** A place to download the control plane's binaries from. */
export interface BinarySource {
  readonly name: string;
  /** Downloads every binary into `<scratch>/bin`. */
  fetch(kubernetesVersion: string, scratch: string, signal?: AbortSignal): Promise<void>;
}

/** Downloads from conda-forge. Undefined unless micromamba, mamba or conda is on `searchPath`. */
export function condaForge(searchPath: string | undefined): BinarySource | undefined {
  const installer = ['micromamba', 'mamba', 'conda']
    .map((name) => findProgram(name, searchPath))
    .find(Boolean);
  if (!installer) return undefined;

  return {
    name: `conda-forge, with ${basename(installer)}`,
    async fetch(version, scratch, signal) {
      // conda-forge does not build every patch release.
      const minor = version.split('.').slice(0, 2).join('.');
      const packages = [`kubernetes-server=${minor}`, `kubernetes-client=${minor}`, 'etcd'];
      const channel = ['--override-channels', '--channel', 'conda-forge'];
      const create = ['create', '--yes', '--quiet', '--prefix', scratch];
      await runProgram(installer, [...create, ...channel, ...packages], { signal });
    },
  };
}

const ETCD_VERSION = 'v3.6.5';
const RELEASE_SITES = {
  kubernetes: 'https://dl.k8s.io/release',
  etcd: 'https://github.com/etcd-io/etcd/releases/download',
};
const ARCHITECTURES: Partial<Record<string, string>> = { x64: 'amd64', arm64: 'arm64' };

/** Downloads the official Kubernetes and etcd releases, and verifies their published checksums. */
export function releases(sites = RELEASE_SITES): BinarySource {
  return {
    name: 'the Kubernetes and etcd releases',
    async fetch(version, scratch, signal) {
      const architecture = ARCHITECTURES[process.arch];
      if (process.platform !== 'linux' || !architecture) {
        throw new Error(`no control plane is published for ${process.platform}/${process.arch}`);
      }
      const bin = join(scratch, 'bin');
      await mkdir(bin, { recursive: true });

      for (const name of BINARY_NAMES.filter((name) => name !== 'etcd')) {
        const url = `${sites.kubernetes}/v${version}/bin/linux/${architecture}/${name}`;
        const checksum = await get(`${url}.sha256`, signal, (response) => response.text());
        await download(url, checksum, join(bin, name), signal);
      }

      const folder = `etcd-${ETCD_VERSION}-linux-${architecture}`;
      const release = `${sites.etcd}/${ETCD_VERSION}`;
      const sums = await get(`${release}/SHA256SUMS`, signal, (response) => response.text());
      const checksum = sums.split('\n').find((line) => line.trim().endsWith(`${folder}.tar.gz`));
      const archive = join(scratch, 'etcd.tar.gz');
      await download(`${release}/${folder}.tar.gz`, checksum ?? '', archive, signal);
      const unpack = ['-xzf', archive, '--no-same-owner', '--strip-components=1'];
      await runProgram('tar', [...unpack, '-C', bin, `${folder}/etcd`], { signal });
    },
  };
}

async function download(url: string, checksum: string, path: string, signal?: AbortSignal) {
  const hash = createHash('sha256');
  await get(url, signal, (response) =>
    pipeline(
      async function* () {
        for await (const chunk of (response.body ?? []) as AsyncIterable<Uint8Array>) {
          hash.update(chunk);
          yield chunk;
        }
      },
      createWriteStream(path, { mode: 0o755 }),
    ),
  );
  if (hash.digest('hex') !== checksum.trim().split(/\s/)[0]) {
    throw new Error(`${url} does not match its published checksum`);
  }
}

async function get<T>(
  url: string,
  signal: AbortSignal | undefined,
  read: (response: Response) => Promise<T>,
): Promise<T> {
  try {
    const response = await fetch(url, { signal });
    if (!response.ok) throw new Error(`HTTP ${response.status}`);
    return await read(response);
  } catch (error) {
    throw new Error(`${url}: ${messageOf((error as Error).cause ?? error)}`, { cause: error });
  }
}
