import { join } from 'node:path';
import { keyOf, PersistentVolumeClaim } from '@headway-k8s/core';
import type { ApiClient } from '@headway-k8s/core/runtime';
import { requestToken } from '../control-plane/credentials.js';
import { PersistentVolume } from '../kinds.js';
import { serveDns } from '../network/dns.js';
import { API_SERVICE, ServiceProxy } from '../network/service-proxy.js';
import { serviceVariables, watchServices } from '../network/services.js';
import { EventRecorder, ownWarning } from '../node/event-recorder.js';
import type { PodRuntime } from '../node/runtime.js';
import type { Settings } from '../supervisor-protocol.js';
import { hostPath } from './pod-volumes.js';
import { ProcessPod, type ProcessHost } from './process-pod.js';

/** Starts what Pods that are processes need around them: DNS and cluster IPs. */
export async function startProcessRuntime(
  settings: Settings,
  client: ApiClient,
): Promise<PodRuntime> {
  const events = new EventRecorder(client);
  const proxy = new ServiceProxy(settings.apiPort, (service, message) =>
    events.on(service)(ownWarning('NotHonoured', message)),
  );
  const services = await watchServices(client, (...change) => proxy.update(...change));
  await serveDns(services);

  const host: ProcessHost = {
    directory: join(settings.privateDirectory, 'pods'),
    images: new Map(Object.entries(settings.images ?? {})),

    serviceVariables({ pod }) {
      const linked = pod.spec.enableServiceLinks === false ? undefined : pod.metadata.namespace;
      return serviceVariables(
        services
          .list()
          .filter(
            ({ metadata }) => metadata.namespace === linked || keyOf(metadata) === API_SERVICE,
          ),
      );
    },

    token({ pod }, { audience, expirationSeconds }) {
      const { name, namespace, uid } = pod.metadata;
      const account = { namespace, name: pod.spec.serviceAccountName ?? 'default' };
      return requestToken(client, account, {
        expirationSeconds,
        audiences: audience ? [audience] : undefined,
        boundObjectRef: { apiVersion: 'v1', kind: 'Pod', name, uid },
      });
    },

    async claimPath(namespace, name) {
      const claim = await client.get(PersistentVolumeClaim, { namespace, name });
      if (!claim) throw new Error(`persistentvolumeclaim "${name}" not found`);
      const volume = await client.get(PersistentVolume, { name: claim.spec?.volumeName ?? '' });
      if (!volume) throw new Error(`persistentvolumeclaim "${name}" is not bound`);
      const source = volume.spec.hostPath ?? volume.spec.local;
      if (source) return hostPath(source);
      throw new Error(
        `the local node mounts hostPath and local volumes, and ${volume.metadata.name} is neither`,
      );
    },
  };
  return (context, script) => new ProcessPod(context, script, host);
}
