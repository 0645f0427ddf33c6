import { ClusterTrainingRuntime, DEFAULT_RUNTIMES } from '@headway-k8s/api';
import type { Cluster } from '@headway-k8s/cluster';
import type { ObjectMeta } from '@headway-k8s/core';

/** Installs the default runtimes, but for those that the cluster has or `given` is about to add. */
export async function addDefaultRuntimes(
  { client }: Cluster,
  given: readonly { readonly kind: string; readonly metadata: ObjectMeta }[],
): Promise<void> {
  const { items } = await client.list(ClusterTrainingRuntime, {});
  const taken = [...items, ...given.filter(({ kind }) => kind === ClusterTrainingRuntime.kind)];
  await Promise.all(
    DEFAULT_RUNTIMES.filter(
      ({ metadata: { name } }) => !taken.some(({ metadata }) => metadata.name === name),
    ).map((runtime) => client.create(ClusterTrainingRuntime, runtime)),
  );
}
