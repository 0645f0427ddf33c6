// Creating a service's cluster, and editing one in place.
import { RayCluster, type RayClusterSpec } from '@headway-k8s/api';
import { draftOf, patch, type Draft, type Write } from '@headway-k8s/core';
import { readSpec, type GroupSpec } from '../../cluster-spec/spec.js';
import {
  createOwned,
  eventOptions,
  inheritedAnnotations,
  originOf,
} from '../../common/children.js';
import { INCREMENTAL } from '../spec/options.js';
import type { ValidContext } from '../state/context.js';
import { handBackAnnotations, scaleOf, STAMP, stampFor, stampOf } from './stamp.js';
import { takesServeConfig, type Target } from './target.js';

/** The Serve config that a cluster was last given. It keeps that while another replaces it. */
export const SERVE_CONFIG = 'ray.headway.dev/serve-config';

export function createCluster(context: ValidContext, name: string): Write {
  const { service, spec, active, upgradeType } = context;
  const stamp = stampFor(spec.rayClusterConfig, service.metadata.generation);
  const metadata = {
    name,
    labels: { ...service.metadata.labels, ...originOf(service) },
    annotations: {
      ...inheritedAnnotations(service),
      ...handBackAnnotations(stamp),
      [STAMP]: JSON.stringify(stamp),
      [SERVE_CONFIG]: spec.serveConfigV2 ?? '',
    },
  };
  const cluster = draftOf(spec.rayClusterConfig);
  // It starts at its minimum, and autoscales as its capacity grows.
  if (upgradeType === INCREMENTAL && active)
    for (const group of cluster.workerGroupSpecs ?? []) delete group.replicas;
  return createOwned(service, RayCluster, { metadata, spec: cluster });
}

function copyScale(from: RayClusterSpec, to: Draft<RayClusterSpec>): void {
  const copy = (given: GroupSpec, group: Draft<GroupSpec> | undefined) => {
    if (!group) return;
    const { size, bounds, pod } = draftOf(scaleOf(given));
    Object.assign(group, bounds, from.enableInTreeAutoscaling ? {} : size);
    Object.assign(group.template.spec ?? {}, pod);
  };
  copy(from.headGroupSpec, to.headGroupSpec);
  for (const given of from.workerGroupSpecs ?? [])
    copy(
      given,
      to.workerGroupSpecs?.find(({ groupName }) => groupName === given.groupName),
    );
}

/** Changes only what the service's edit changed, so that others' edits to the cluster stay. */
function editedSpec(context: ValidContext, { cluster, needs }: Target): RayClusterSpec | undefined {
  const {
    service,
    spec: { rayClusterConfig: wanted },
    isQueued,
  } = context;
  if (needs === 'everything') return wanted;
  const was = stampOf(context, cluster);
  const now = stampFor(wanted, service.metadata.generation);
  // A queue restarts a service whose size is edited, once it has the quota.
  const isRescaled =
    !isQueued && was.generation !== now.generation && (was.scale ?? now.scale) !== now.scale;
  const { spec } = needs === 'groups' || isRescaled ? readSpec(cluster.spec) : {};
  if (!spec) return undefined;
  const draft = draftOf(spec);
  if (needs === 'groups') {
    const { workerGroupSpecs: groups = [] } = spec;
    const added = (wanted.workerGroupSpecs ?? [])
      .slice(was.groups)
      .filter(({ groupName }) => !groups.some((group) => group.groupName === groupName));
    draft.workerGroupSpecs = draftOf([...groups, ...added]);
  }
  if (isRescaled) copyScale(wanted, draft);
  return draft;
}

/** Stamps a cluster. The target also gets the Serve config, and the edits that it can take in place. */
export function updateCluster(
  context: ValidContext,
  cluster: RayCluster,
  target: Target | undefined,
): Write {
  const { service, spec } = context;
  const isTarget = cluster === target?.cluster;
  const stamp = isTarget
    ? stampFor(spec.rayClusterConfig, service.metadata.generation)
    : stampOf(context, cluster);
  const edited = isTarget ? editedSpec(context, target) : undefined;
  const annotations = {
    [STAMP]: JSON.stringify(stamp),
    ...(takesServeConfig(context, cluster, target) && { [SERVE_CONFIG]: spec.serveConfigV2 ?? '' }),
    ...(isTarget && target.needs !== 'nothing' && handBackAnnotations(stamp)),
  };
  const { announce, refusedAs } = eventOptions(
    'Update',
    'RayCluster',
    `Updated RayCluster ${cluster.metadata.name} in place.`,
  );
  const edit = (draft: Draft<RayCluster>) => {
    draft.metadata.annotations = { ...draft.metadata.annotations, ...annotations };
    if (edited) draft.spec = draftOf(edited);
  };
  return patch(RayCluster, cluster, edit, { refusedAs, announce: edited ? announce : [] });
}
