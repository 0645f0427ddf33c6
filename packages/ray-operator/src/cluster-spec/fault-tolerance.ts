// With fault tolerance, the head by default keeps the cluster's state in Redis.
import { RayAnnotation, type RayClusterSpec } from '@headway-k8s/api';
import type { Labels } from '@headway-k8s/core';
import { usesRedis, type EnvVar } from '@headway-k8s/jobs';
import type { CheckedCluster } from './spec.js';

export const isEmbedded = (spec: RayClusterSpec) =>
  spec.gcsFaultToleranceOptions?.backend === 'rocksdb';

export function isFaultTolerant(
  spec: RayClusterSpec | undefined,
  annotations: Labels | undefined,
): boolean {
  return spec?.gcsFaultToleranceOptions !== undefined || usesRedis(spec, annotations);
}

export function storageNamespaceOf({ spec, metadata }: CheckedCluster): string {
  return (
    spec.gcsFaultToleranceOptions?.externalStorageNamespace ||
    (metadata.annotations?.[RayAnnotation.storageNamespace] ?? metadata.uid)
  );
}

export function redisVariables(cluster: CheckedCluster): EnvVar[] {
  const { gcsFaultToleranceOptions: options, headGroupSpec } = cluster.spec;
  const param = headGroupSpec.rayStartParams?.['redis-password'];
  const password = options?.redisPassword ?? (param === undefined ? undefined : { value: param });
  return [
    { name: 'RAY_external_storage_namespace', value: storageNamespaceOf(cluster) },
    ...(options ? [{ name: 'RAY_REDIS_ADDRESS', value: options.redisAddress ?? '' }] : []),
    ...(options?.redisUsername ? [{ name: 'REDIS_USERNAME', ...options.redisUsername }] : []),
    ...(password ? [{ name: 'REDIS_PASSWORD', ...password }] : []),
  ];
}

export function redisParams({ gcsFaultToleranceOptions: options }: RayClusterSpec): Labels {
  return {
    ...(options?.redisUsername && { 'redis-username': '$REDIS_USERNAME' }),
    ...(options?.redisPassword && { 'redis-password': '$REDIS_PASSWORD' }),
  };
}
