// Which of a service's clusters has its spec, or can be given it in place.
import type { RayCluster, RayClusterSpec } from '@headway-k8s/api';
import { trueCondition } from '@headway-k8s/core';
import { specHash } from '../../cluster-spec/spec-hash.js';
import { readSpec } from '../../cluster-spec/spec.js';
import type { ValidContext } from '../state/context.js';
import { stampFor, stampOf, type Stamp } from './stamp.js';

export interface Target {
  readonly cluster: RayCluster;
  /** What it needs to match the spec: nothing, the groups at the spec's end, or the whole spec. */
  readonly needs: 'nothing' | 'groups' | 'everything';
}

function lacksOnlyGroups(spec: RayClusterSpec, { hash, groups }: Stamp): boolean {
  const { workerGroupSpecs: all = [] } = spec;
  return (
    all.length > groups && specHash({ ...spec, workerGroupSpecs: all.slice(0, groups) }) === hash
  );
}

const hasNoPods = ({ spec, status }: RayCluster) =>
  spec?.suspend && trueCondition(status?.conditions, 'RayClusterSuspended');

/** Undefined if the spec needs a new cluster. The active one is preferred, so a revert costs nothing. */
export function targetOf(context: ValidContext): Target | undefined {
  const { service, spec, active, pending, isQueued } = context;
  const { generation, hash } = stampFor(spec.rayClusterConfig, service.metadata.generation);
  const clusters = [active, pending].filter((cluster) => cluster !== undefined);
  const first = (needs: Target['needs'], fits: (cluster: RayCluster, stamp: Stamp) => unknown) => {
    const cluster = clusters.find((one) => fits(one, stampOf(context, one)));
    return cluster && { cluster, needs };
  };
  return (
    first('nothing', (_, stamp) => stamp.hash === hash || stamp.generation === generation) ??
    // A queue has granted nothing for more groups.
    first(
      'groups',
      (cluster, stamp) =>
        !isQueued && readSpec(cluster.spec).spec && lacksOnlyGroups(spec.rayClusterConfig, stamp),
    ) ??
    // Kueue stops and starts a service by suspending its cluster and then editing its templates.
    first('everything', hasNoPods)
  );
}

/**
 * Whether a cluster follows `serveConfigV2`. An outdated one does not, as the config may need the
 * new image. Under `None` no other cluster is coming, so it does.
 */
export function takesServeConfig(
  { active, upgradeType }: ValidContext,
  cluster: RayCluster,
  target: Target | undefined,
): boolean {
  return cluster === (target?.cluster ?? (upgradeType === 'None' ? active : undefined));
}
