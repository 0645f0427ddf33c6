import { viewOf } from '@headway-k8s/core/internal';
import { settingsWith } from '../cluster.fixture.js';
import { clusterController } from './lifecycle/controller.js';

/** The decision for a cluster, with only the writes that would change something. */
export function decide(cluster, objects, settings = settingsWith()) {
  const decision = clusterController(settings).decide(cluster, viewOf(objects));
  const writes = [...(decision.writes ?? [])].filter(
    ({ verb, patch }) => verb !== 'patch' || patch,
  );
  return { ...decision, writes };
}

/** Adds the clusters' children to `objects`. Each round's clusters decide at the same moment. */
export function withChildren(clusters, objects = [], settings = settingsWith()) {
  const all = [...objects];
  for (let round = 0; round < 6; round++) {
    const writes = clusters.flatMap((cluster) => decide(cluster, all, settings).writes);
    for (const { kind, manifest } of writes.filter(({ verb }) => verb === 'create')) {
      const { name = `${manifest.metadata.generateName}${all.length}` } = manifest.metadata;
      if (all.some((one) => one.kind === kind.kind && one.metadata.name === name)) continue;
      const creationTimestamp = '2029-12-31T00:00:00Z';
      const metadata = { ...manifest.metadata, name, uid: name, creationTimestamp };
      all.push({ ...manifest, kind: kind.kind, metadata });
    }
  }
  return all;
}

export const childrenOf = (cluster, objects, kind) =>
  objects.filter(
    (one) => one.kind === kind && one.metadata.ownerReferences?.[0].uid === cluster.metadata.uid,
  );
