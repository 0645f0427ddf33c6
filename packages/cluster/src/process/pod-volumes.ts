import * as fs from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { Container } from '@headway-k8s/core';
import { expand } from '../node/environment.js';
import { configError, type PodContext } from '../node/runtime.js';
import {
  mountFailure,
  volumeFiles,
  type TokenProjection,
  type Volume,
  type VolumeFile,
} from '../node/volume-files.js';
import type { Mount } from './root-filesystem.js';

/** What volumes need from the API server. */
export interface VolumeSources {
  token(context: PodContext, projection: TokenProjection): Promise<string>;
  /** The folder behind a PersistentVolumeClaim. */
  claimPath(namespace: string, name: string): Promise<string>;
}

const DEFAULT_TOKEN_SECONDS = 3600;

/** A Pod's volumes, as folders and files of the host. */
export class PodVolumes {
  private readonly ready = new Map<string, Omit<Mount, 'target'>>();
  private readonly written = new Map<string, readonly VolumeFile[]>();
  private readonly tokens = new Map<string, { token: string; renewAt: number }>();

  constructor(
    private readonly directory: string,
    private readonly context: PodContext,
    private readonly sources: VolumeSources,
  ) {}

  /** Sets up any missing volumes, and updates the files that come from API objects. */
  async sync(): Promise<void> {
    for (const volume of this.context.pod.spec.volumes ?? []) {
      await this.syncVolume(volume).catch((error: unknown) => {
        throw mountFailure(volume, error);
      });
    }
  }

  async mountsOf(container: Container, env: ReadonlyMap<string, string>): Promise<Mount[]> {
    const mounts: Mount[] = [];
    for (const { name, mountPath, readOnly, subPath, subPathExpr } of container.volumeMounts ??
      []) {
      const volume = this.ready.get(name);
      if (!volume) throw configError(`volume "${name}" is not set up`);
      if (join('/', mountPath) === '/') throw configError('a mountPath cannot be "/"');
      const part = subPathExpr ? expand(subPathExpr, env) : (subPath ?? '');
      if (part.startsWith('/') || part.split('/').includes('..')) {
        throw configError(`subPathExpr gives "${part}", which is outside volume "${name}"`);
      }
      const source = join(volume.source, part);
      await fs.access(source).catch(() => fs.mkdir(source, { recursive: true }));
      mounts.push({ source, target: mountPath, readOnly: volume.readOnly === true || readOnly });
    }
    return mounts;
  }

  private async syncVolume(volume: Volume): Promise<void> {
    const folder = join(this.directory, volume.name);
    const files = await volumeFiles(volume, this.context, (wanted) => this.token(wanted));
    if (files) {
      await replaceFiles(folder, this.written.get(volume.name) ?? [], files);
      this.written.set(volume.name, files);
      this.ready.set(volume.name, { source: folder, readOnly: true });
    } else if (!this.ready.has(volume.name)) {
      const source = await this.sourceOf(volume, folder);
      this.ready.set(volume.name, { source, readOnly: volume.persistentVolumeClaim?.readOnly });
    }
  }

  private async sourceOf({ name, ...volume }: Volume, folder: string): Promise<string> {
    const { name: pod, namespace = '' } = this.context.pod.metadata;
    if (volume.emptyDir) {
      await fs.mkdir(folder, { recursive: true });
      return folder;
    }
    if (volume.hostPath) return hostPath(volume.hostPath);
    if (volume.ephemeral) return this.sources.claimPath(namespace, `${pod}-${name}`);
    if (volume.persistentVolumeClaim) {
      return this.sources.claimPath(namespace, volume.persistentVolumeClaim.claimName);
    }
    throw new Error(`the local node has no volumes of type ${Object.keys(volume).join()}`);
  }

  private async token(projection: TokenProjection): Promise<string> {
    const key = JSON.stringify(projection);
    const held = this.tokens.get(key);
    if (held && Date.now() < held.renewAt) return held.token;
    const token = await this.sources.token(this.context, projection);
    const lifetimeMs = (projection.expirationSeconds ?? DEFAULT_TOKEN_SECONDS) * 1000;
    this.tokens.set(key, { token, renewAt: Date.now() + 0.8 * lifetimeMs });
    return token;
  }
}

export async function hostPath({ path, type = '' }: { path: string; type?: string }) {
  if (type === 'DirectoryOrCreate') await fs.mkdir(path, { recursive: true });
  if (type === 'FileOrCreate') await fs.access(path).catch(() => fs.writeFile(path, ''));
  const found = await fs.stat(path).catch(() => undefined);
  if (!found) throw new Error(`hostPath ${path} does not exist`);
  const expected = type.replace('OrCreate', '');
  const fits = {
    Directory: found.isDirectory(),
    File: found.isFile(),
    Socket: found.isSocket(),
    CharDevice: found.isCharacterDevice(),
    BlockDevice: found.isBlockDevice(),
  }[expected];
  if (fits === false) throw new Error(`hostPath type check failed: ${path} is not a ${expected}`);
  return path;
}

/** Each file changes by a rename, so that a reader never sees half of it. */
async function replaceFiles(
  folder: string,
  old: readonly VolumeFile[],
  files: readonly VolumeFile[],
): Promise<void> {
  await fs.mkdir(folder, { recursive: true });
  for (const { path } of old.filter((file) => !files.some(({ path }) => path === file.path))) {
    await fs.rm(join(folder, path), { force: true });
  }
  for (const { path, content, mode = 0o644 } of files) {
    const before = old.find((file) => file.path === path);
    if (before && Buffer.from(before.content).equals(Buffer.from(content))) continue;
    const staged = `${folder}.new`;
    await fs.mkdir(dirname(join(folder, path)), { recursive: true });
    await fs.writeFile(staged, content);
    await fs.chmod(staged, mode);
    await fs.rename(staged, join(folder, path));
  }
}
