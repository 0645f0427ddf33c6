import type { PodSpec } from '@headway-k8s/core';
import { messageOf } from '@headway-k8s/core/internal';
import { fieldValue, resourceValue } from './downward-api.js';
import { storedData, type Store } from './environment.js';
import type { PodContext } from './runtime.js';

export type Volume = NonNullable<PodSpec['volumes']>[number];
type Projection = NonNullable<NonNullable<Volume['projected']>['sources']>[number];
export type TokenProjection = NonNullable<Projection['serviceAccountToken']>;

export interface VolumeFile {
  readonly path: string;
  readonly content: Buffer | string;
  readonly mode?: number;
}

export function mountFailure({ name }: Volume, cause: unknown): Error {
  return new Error(`MountVolume.SetUp failed for volume "${name}" : ${messageOf(cause)}`);
}

/**
 * The files of a ConfigMap, Secret, downward API or projected volume. Undefined for other types.
 */
export async function volumeFiles(
  { configMap, secret, downwardAPI, projected }: Volume,
  context: PodContext,
  token: (projection: TokenProjection) => Promise<string>,
): Promise<VolumeFile[] | undefined> {
  const volume = configMap ?? secret ?? downwardAPI ?? projected;
  if (!volume) return undefined;
  const sources: readonly Projection[] = projected
    ? (projected.sources ?? [])
    : [{ configMap, downwardAPI, secret: secret && { ...secret, name: secret.secretName } }];

  const files: VolumeFile[] = [];
  for (const source of sources) files.push(...(await filesOf(source)));
  return files.map((file) => ({ ...file, mode: file.mode ?? volume.defaultMode }));

  async function filesOf(source: Projection): Promise<VolumeFile[]> {
    if (source.configMap) return storedFiles('configmap', source.configMap, context);
    if (source.secret) return storedFiles('secret', source.secret, context);
    if (source.serviceAccountToken) {
      const { path } = source.serviceAccountToken;
      return [{ path, content: await token(source.serviceAccountToken) }];
    }
    if (!source.downwardAPI) {
      throw new Error(`the local node cannot project ${Object.keys(source).join()}`);
    }
    return (source.downwardAPI.items ?? []).map(({ path, mode, fieldRef, resourceFieldRef }) => ({
      path,
      mode,
      content: resourceFieldRef
        ? resourceValue(resourceFieldRef, context)
        : fieldValue(fieldRef?.fieldPath ?? '', context),
    }));
  }
}

async function storedFiles(
  store: Store,
  { name = '', items, optional }: NonNullable<Projection['configMap']>,
  context: PodContext,
): Promise<VolumeFile[]> {
  const data = await storedData(store, name, context, { binary: true });
  if (!data && !optional) throw new Error(`${store} "${name}" not found`);
  if (!items?.length) return [...(data ?? [])].map(([path, content]) => ({ path, content }));
  return items.flatMap(({ key, path, mode }) => {
    const content = data?.get(key);
    if (!content && !optional) throw new Error(`${store} "${name}" has no key "${key}"`);
    return content ? [{ path, content, mode }] : [];
  });
}
