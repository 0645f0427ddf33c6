// What Ray is asked to run, the same whoever submits it.
import { RayLabel, type RayJobSpec } from '@headway-k8s/api';
import { withoutNulls } from '@headway-k8s/core';
import { borrowsCluster } from '@headway-k8s/jobs';
import { mapping, parseYamlMap } from '../../common/yaml-map.js';

export type SubmissionMode = (typeof MODES)[number];
export const MODES = ['K8sJobMode', 'HTTPMode', 'SidecarMode', 'InteractiveMode'] as const;

/**
 * The runtime environment is bounded, as each pass parses it and a submitter takes it as one
 * argument.
 */
const MAX_RUNTIME_ENV_LENGTH = 65_536;

export function modeOf(name: string | undefined): SubmissionMode | undefined {
  return name ? MODES.find((mode) => mode === name) : 'K8sJobMode';
}

/** The API server keeps a null inside a Pod template, where it means the same as leaving it out. */
export const readJobSpec = (spec: RayJobSpec = {}) => withoutNulls(spec) as RayJobSpec;

/** The cluster that `clusterSelector` names. Empty if there is a selector that names none. */
export function selectedCluster(spec: RayJobSpec): string | undefined {
  return borrowsCluster(spec) ? (spec.clusterSelector?.[RayLabel.cluster] ?? '') : undefined;
}

/**
 * A job id goes into a URL's path and a command line, in which Ray's own client escapes nothing.
 */
export function isJobId(id: string): boolean {
  return /^[^\s/?#%{}-][^\s/?#%{}]*$/.test(id) && !/^\.\.?$/.test(id);
}

export interface JobRequest {
  readonly entrypoint: string;
  readonly runtime_env?: object;
  readonly metadata?: object;
  readonly entrypoint_num_cpus?: number;
  readonly entrypoint_num_gpus?: number;
  readonly entrypoint_resources?: object;
}

/** Throws if it is not a map that JSON can hold. */
export function runtimeEnvOf({ runtimeEnvYAML = '' }: RayJobSpec): object | undefined {
  return parseYamlMap(runtimeEnvYAML, MAX_RUNTIME_ENV_LENGTH);
}

export function entrypointResourcesOf({ entrypointResources }: RayJobSpec): object | undefined {
  const resources = entrypointResources ? mapping(JSON.parse(entrypointResources)) : undefined;
  if (Object.values(resources ?? {}).some((amount) => typeof amount !== 'number'))
    throw new Error('an amount is not a number');
  return resources;
}

/** The request to submit. The spec must be valid. */
export function requestOf(spec: RayJobSpec): JobRequest {
  const { entrypoint = '', metadata = {}, entrypointNumCpus = 0, entrypointNumGpus = 0 } = spec;
  return {
    entrypoint,
    runtime_env: runtimeEnvOf(spec),
    metadata: Object.keys(metadata).length > 0 ? metadata : undefined,
    entrypoint_num_cpus: entrypointNumCpus > 0 ? entrypointNumCpus : undefined,
    entrypoint_num_gpus: entrypointNumGpus > 0 ? entrypointNumGpus : undefined,
    entrypoint_resources: entrypointResourcesOf(spec),
  };
}
