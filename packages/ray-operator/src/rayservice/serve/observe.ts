// What Serve is doing on one of a service's clusters.
import { RayLabel, type RayCluster } from '@headway-k8s/api';
import type { Pod, Reading } from '@headway-k8s/core';
import type { ServeAddress, ServeAnswer } from '../../dashboard/serve.source.js';
import { ownSecretName } from '../../raycluster/auxiliary/auth.js';
import { headOf, type ClusterHead } from '../../raycluster/owner/head.js';
import { tokenOf } from '../../raycluster/owner/token.js';
import { belongsTo, isReady, podsOf } from '../../raycluster/pods/pod-state.js';
import { SERVE_CONFIG } from '../clusters/writes.js';
import { readServeConfig, type ServeConfig } from '../spec/serve-config.js';
import type { ServiceContext } from '../state/context.js';

export interface ServeCluster {
  readonly cluster: RayCluster;
  readonly pods: readonly Pod[];
  readonly head: ClusterHead;
  /** How many of its Pods a serve Service would send requests to. */
  readonly endpoints: number;
  /** The config that it should have. Undefined for an outdated cluster that KubeRay configured. */
  readonly config: ServeConfig | undefined;
  /** Undefined while Ray cannot be asked, for want of a ready head or of a way to it. */
  readonly address?: ServeAddress;
  /** Undefined also until Ray has answered. */
  readonly reading?: Reading<ServeAnswer>;
}

interface Wanted {
  /** The service's config, if the cluster follows it. Otherwise the cluster keeps its last. */
  readonly config?: string;
  /** Set in a service with incremental upgrades. */
  readonly capacity?: number;
}

const isEndpoint = (pod: Pod) => isReady(pod) && pod.metadata.labels?.[RayLabel.serve] === 'true';

export function observeServe(
  { view, settings }: ServiceContext,
  cluster: RayCluster,
  wanted: Wanted,
): ServeCluster {
  const { name: clusterName, uid, annotations } = cluster.metadata;
  const pods = podsOf(view, cluster.metadata).filter((pod) => belongsTo(cluster, pod));
  const head = headOf(view, cluster, pods, settings);
  const config = readServeConfig(
    wanted.config ?? annotations?.[SERVE_CONFIG] ?? '',
    wanted.capacity,
  );
  const seen = { cluster, pods, head, config, endpoints: pods.filter(isEndpoint).length };
  if (!head.base || !head.pod || !isReady(head.pod)) return seen;

  const childNames = { secret: ownSecretName(view, cluster, pods, settings.cluster) };
  const { token, lack = '' } = tokenOf(view, { ...cluster, childNames }, settings.cluster);
  // An outdated cluster is left as it is, unless it is to be scaled or has lost its applications.
  const mustHaveConfig = (wanted.config ?? wanted.capacity) !== undefined;
  // An observer sends nothing, and so takes it that the running operator has sent the config.
  const digest = mustHaveConfig && view.watchedSince() !== undefined ? config?.digest : undefined;
  const address = {
    base: head.base,
    cluster: uid,
    clusterName,
    token,
    run: head.run?.id,
    config: digest,
  };
  const reading = view.poll(settings.source, JSON.stringify(address));
  return {
    ...seen,
    address,
    reading: reading?.ok === false ? { ...reading, error: `${reading.error}${lack}` } : reading,
  };
}

export function answerOf(seen: ServeCluster | undefined): ServeAnswer | undefined {
  return seen?.reading?.ok ? seen.reading.answer : undefined;
}

/** Whether a cluster has its config, and runs every application in it. */
export function isServeReady(seen: ServeCluster): boolean {
  const { hasConfig = false, applications = {} } = answerOf(seen) ?? {};
  const states = Object.values(applications).map(({ status }) => status);
  return hasConfig && states.length > 0 && states.every((status) => status === 'RUNNING');
}
