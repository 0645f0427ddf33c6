import { mkdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { isDeleting, PersistentVolumeClaim } from '@headway-k8s/core';
import { hasCode, messageOf, type Logger } from '@headway-k8s/core/internal';
import { watchKind, WorkQueue, type ApiClient } from '@headway-k8s/core/runtime';
import { PersistentVolume, StorageClass } from '../kinds.js';
import { EventRecorder, ownWarning } from '../node/event-recorder.js';

const PROVISIONER = 'headway.dev/local';
const WANTED_FROM = 'volume.kubernetes.io/storage-provisioner';
const MADE_BY = 'pv.kubernetes.io/provisioned-by';
const UNSUPPORTED = ['selector', 'dataSource', 'dataSourceRef'] as const;

/** Makes the default StorageClass, whose volumes are folders in `directory`. */
export async function startProvisioner(client: ApiClient, directory: string, log: Logger) {
  await client.create(StorageClass, {
    metadata: {
      name: 'standard',
      annotations: { 'storageclass.kubernetes.io/is-default-class': 'true' },
    },
    provisioner: PROVISIONER,
  });

  const events = new EventRecorder(client);
  const onError = (key: string, error: unknown) =>
    log.warn('cannot provision or remove a volume', { key, cause: messageOf(error) });
  const toProvision = new WorkQueue({ handle: provision, onError });
  const toRemove = new WorkQueue({ handle: remove, onError });
  const claims = watchKind(client, PersistentVolumeClaim, {
    onChange: ({ key }) => toProvision.add(key),
  });
  const volumes = watchKind(client, PersistentVolume, { onChange: ({ key }) => toRemove.add(key) });

  async function provision(key: string): Promise<void> {
    const [namespace = '', name = ''] = key.split('/');
    const claim = claims.get({ namespace, name });
    if (claim?.metadata.annotations?.[WANTED_FROM] !== PROVISIONER) return;
    const { spec = {}, metadata } = claim;
    if (spec.volumeName || isDeleting(claim)) return;

    const refused = spec.volumeMode === 'Block' ? 'volumeMode' : UNSUPPORTED.find((f) => spec[f]);
    if (refused) {
      const message = `${PROVISIONER} makes empty folders, and cannot honour spec.${refused}`;
      events.on(claim)(ownWarning('ProvisioningFailed', message));
      return;
    }

    const volume = `pvc-${metadata.uid}`;
    const storageClass = await client.get(StorageClass, { name: spec.storageClassName ?? '' });
    await mkdir(join(directory, volume), { recursive: true });
    await client
      .create(PersistentVolume, {
        metadata: { name: volume, annotations: { [MADE_BY]: PROVISIONER } },
        spec: {
          accessModes: spec.accessModes,
          capacity: { storage: spec.resources?.requests?.storage ?? '0' },
          claimRef: { apiVersion: 'v1', kind: claim.kind, namespace, name, uid: metadata.uid },
          hostPath: { path: join(directory, volume) },
          persistentVolumeReclaimPolicy: storageClass?.reclaimPolicy ?? 'Delete',
          storageClassName: spec.storageClassName,
        },
      })
      .catch((error: unknown) => {
        if (!hasCode(error, 409)) throw error;
      });
  }

  async function remove(name: string): Promise<void> {
    const volume = volumes.get({ name });
    if (volume?.metadata.annotations?.[MADE_BY] !== PROVISIONER) return;
    const { status, spec, metadata } = volume;
    if (status?.phase !== 'Released' || spec.persistentVolumeReclaimPolicy !== 'Delete') return;
    // Build the path from the name, because anyone may have written the object's `hostPath`.
    await rm(join(directory, name), { recursive: true, force: true });
    await client.delete(PersistentVolume, metadata, { preconditions: { uid: metadata.uid } });
  }
}
