import { Namespace, type Kind, type ObjectName } from '@headway-k8s/core';
import { UserError, type ApiClient } from '@headway-k8s/core/runtime';

/** Labels each object that a run adds to an existing cluster. Its value is the run's id. */
export const RUN_ID_LABEL = 'headway.dev/visit';
/** Set to `true` on a namespace of an existing cluster, it sends the Pods to simulated Nodes. */
export const SIMULATE_LABEL = 'simulate.headway.dev/pods';
export const OWN_NAMESPACE = 'headway-system';

interface Labelled {
  readonly metadata: Partial<ObjectName> & { readonly labels?: object };
}

/**
 * A client that labels the objects it creates, and refuses to change any others. Objects in a
 * labelled namespace are deleted with it, so they are neither labelled nor checked.
 */
export function labellingClient(client: ApiClient, runId: string): ApiClient {
  const ownNamespaces = new Set([OWN_NAMESPACE]);
  const isInside = (kind: Kind, { namespace = client.defaultNamespace }: Partial<ObjectName>) =>
    kind.namespaced && ownNamespaces.has(namespace);

  function withLabels<T extends Labelled>(kind: Kind, manifest: T): T {
    const { metadata } = manifest;
    if (isInside(kind, metadata)) return manifest;
    const isForJobs = kind.kind === Namespace.kind && metadata.name !== OWN_NAMESPACE;
    const simulateLabel = isForJobs ? { [SIMULATE_LABEL]: 'true' } : {};
    const labels = { ...simulateLabel, ...metadata.labels, [RUN_ID_LABEL]: runId };
    return { ...manifest, metadata: { ...metadata, labels } };
  }

  async function requireOwn(kind: Kind, name: ObjectName): Promise<void> {
    const found = isInside(kind, name) ? undefined : await client.get(kind, name);
    if (!found || found.metadata.labels?.[RUN_ID_LABEL] === runId) return;
    throw new UserError(`${kind.kind} ${name.name} is someone else's, and is left alone.`);
  }

  const remember = <T extends Labelled>(kind: Kind, made: T): T => {
    if (kind.kind === Namespace.kind && made.metadata.name) ownNamespaces.add(made.metadata.name);
    return made;
  };

  const writes: Pick<ApiClient, 'create' | 'apply' | 'patch' | 'delete'> = {
    async create(kind, manifest, call) {
      if (call?.subresource || call?.dryRun) return client.create(kind, manifest, call);
      return remember(kind, await client.create(kind, withLabels(kind, manifest), call));
    },
    async apply(kind, fields, call) {
      await requireOwn(kind, fields.metadata);
      if (call.subresource || call.dryRun) return client.apply(kind, fields, call);
      return remember(kind, await client.apply(kind, withLabels(kind, fields), call));
    },
    async patch(kind, name, patch, call) {
      await requireOwn(kind, name);
      return client.patch(kind, name, patch, call);
    },
    async delete(kind, name, call) {
      await requireOwn(kind, name);
      return client.delete(kind, name, call);
    },
  };
  return Object.assign(client.with({}), writes);
}
