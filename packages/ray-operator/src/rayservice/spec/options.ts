// The settings of a RayService that have a default or are not in its spec.
import type { RayService, RayServiceSpec } from '@headway-k8s/api';
import { isDns1035Label, parseDuration } from '@headway-k8s/core';
import { valueAt } from '@headway-k8s/jobs';
import type { ClusterSettings } from '../../settings/cluster.js';

export const INCREMENTAL = 'NewClusterWithIncrementalUpgrade';
export const UPGRADE_TYPES = ['NewCluster', INCREMENTAL, 'None'] as const;
export type UpgradeType = (typeof UPGRADE_TYPES)[number];

export const INITIALIZING_TIMEOUT = 'ray.io/initializing-timeout';

/** Undefined for a type that is misspelt. */
export function upgradeTypeOf(
  spec: RayServiceSpec | undefined,
  { zeroDowntime }: ClusterSettings,
): UpgradeType | undefined {
  const given = spec?.upgradeStrategy?.type ?? (zeroDowntime ? 'NewCluster' : 'None');
  return UPGRADE_TYPES.find((type) => type === given);
}

/** In milliseconds. Undefined unless the annotation is a duration or a number of seconds above 0. */
export function initializingTimeoutOf({ metadata }: RayService): number | undefined {
  const text = metadata.annotations?.[INITIALIZING_TIMEOUT] ?? '';
  return parseDuration(/^\d+$/.test(text) ? `${text}s` : text) || undefined;
}

/** The spec may be invalid. */
export function serveServiceName({ metadata, spec }: RayService): string {
  const given = valueAt(spec?.serveService, ['metadata', 'name']);
  return typeof given === 'string' && isDns1035Label(given) ? given : `${metadata.name}-serve-svc`;
}
