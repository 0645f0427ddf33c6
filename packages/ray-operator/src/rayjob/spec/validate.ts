import { RayLabel, type RayJob, type RayJobSpec } from '@headway-k8s/api';
import { errorIf, widthErrors, type FieldError, type Labels } from '@headway-k8s/core';
import { borrowsCluster, shapeErrors } from '@headway-k8s/jobs';
import Type from 'typebox';
import { nameErrors } from '../../cluster-spec/names.js';
import { isAtLeast } from '../../cluster-spec/version.js';
import { unreadable } from '../../common/yaml-map.js';
import { ownedClusterErrors } from '../../raycluster/validation/validate.js';
import { gangErrors } from '../../scheduling/job-gang.js';
import type { JobSettings } from '../../settings/job.js';
import { deletionErrors } from './deletion-strategy.js';
import {
  entrypointResourcesOf,
  isJobId,
  modeOf,
  MODES,
  runtimeEnvOf,
  selectedCluster,
} from './request.js';

const MAX_NAME_LENGTH = 47;

/** As much of a submitter's template as the operator reads. The API server checks the rest. */
const templateShape = Type.Object({
  metadata: Type.Optional(Type.Object({ labels: Type.Optional(Type.Object({})) })),
  spec: Type.Object({
    containers: Type.Array(
      Type.Object({
        command: Type.Optional(Type.Array(Type.String())),
        args: Type.Optional(Type.Array(Type.String())),
        env: Type.Optional(Type.Array(Type.Object({ name: Type.String() }))),
        envFrom: Type.Optional(Type.Array(Type.Object({ prefix: Type.Optional(Type.String()) }))),
        volumeMounts: Type.Optional(Type.Array(Type.Object({ mountPath: Type.String() }))),
      }),
      { minItems: 1 },
    ),
  }),
});

function requestErrors(spec: RayJobSpec): FieldError[] {
  const { jobId, metadata = {}, rayClusterSpec: { rayVersion } = {} } = spec;
  const usesCli = ['K8sJobMode', 'SidecarMode'].includes(modeOf(spec.submissionMode) ?? '');
  const isOld = rayVersion && isAtLeast(rayVersion, '0.0.0') && !isAtLeast(rayVersion, '2.6.0');
  return [
    ...unreadable('runtimeEnvYAML', 'a YAML map', () => runtimeEnvOf(spec)),
    ...unreadable('entrypointResources', 'a JSON object of numbers', () =>
      entrypointResourcesOf(spec),
    ),
    ...errorIf(
      jobId && !isJobId(jobId),
      'jobId',
      'cannot start with "-", or have a space or any of / ? # % { }',
    ),
    ...errorIf(
      usesCli && isOld && Object.keys(metadata).length > 0,
      'metadata',
      'needs Ray 2.6.0 or later',
    ),
    ...(['entrypointNumCpus', 'entrypointNumGpus'] as const).flatMap((field) =>
      errorIf((spec[field] ?? 0) < 0, field, 'cannot be negative'),
    ),
  ];
}

function lifetimeErrors(spec: RayJobSpec): FieldError[] {
  const { backoffLimit = 0, submitterConfig, suspend, shutdownAfterJobFinishes } = spec;
  return [
    ...(['activeDeadlineSeconds', 'preRunningDeadlineSeconds'] as const).flatMap((field) =>
      errorIf((spec[field] ?? 1) <= 0, field, 'must be above 0'),
    ),
    ...errorIf(backoffLimit < 0, 'backoffLimit', 'cannot be negative'),
    ...errorIf(
      (submitterConfig?.backoffLimit ?? 0) < 0,
      'submitterConfig.backoffLimit',
      'cannot be negative',
    ),
    ...errorIf(suspend && !shutdownAfterJobFinishes, 'suspend', 'needs shutdownAfterJobFinishes'),
  ];
}

function modeErrors(spec: RayJobSpec): FieldError[] {
  const mode = modeOf(spec.submissionMode);
  const { submitterPodTemplate, submitterConfig, backoffLimit = 0, rayClusterSpec } = spec;
  if (!mode) return [{ field: 'submissionMode', message: `must be one of ${MODES.join(', ')}` }];
  const refused = `cannot be used in ${mode}`;
  if (mode === 'InteractiveMode') return errorIf(backoffLimit > 0, 'backoffLimit', refused);
  if (mode === 'SidecarMode') {
    const restartPolicy = rayClusterSpec?.headGroupSpec.template.spec?.restartPolicy;
    return [
      ...errorIf(borrowsCluster(spec), 'clusterSelector', refused),
      ...errorIf(submitterPodTemplate, 'submitterPodTemplate', refused),
      ...errorIf(submitterConfig, 'submitterConfig', refused),
      ...errorIf(
        restartPolicy && restartPolicy !== 'Never',
        'rayClusterSpec.headGroupSpec.template.spec.restartPolicy',
        `must be Never or left out in ${mode}`,
      ),
    ];
  }
  if (mode === 'HTTPMode' || !submitterPodTemplate) return [];
  return shapeErrors(templateShape, submitterPodTemplate, 'submitterPodTemplate');
}

function clusterErrors(spec: RayJobSpec, annotations: Labels, settings: JobSettings): FieldError[] {
  const { rayClusterSpec, suspend, backoffLimit = 0 } = spec;
  const selected = selectedCluster(spec);
  if (selected !== undefined) {
    const refused = 'cannot be used with clusterSelector';
    return [
      ...errorIf(!selected, 'clusterSelector', `must name a cluster under ${RayLabel.cluster}`),
      ...errorIf(suspend, 'suspend', refused),
      ...errorIf(backoffLimit > 0, 'backoffLimit', refused),
    ];
  }
  const path = 'rayClusterSpec';
  if (!rayClusterSpec) return [{ field: path, message: 'is required without clusterSelector' }];
  return ownedClusterErrors(rayClusterSpec, {
    path,
    annotations,
    ownerKind: 'RayJob',
    settings: settings.cluster,
  });
}

/** `path` is where the spec is in its object. */
export function jobSpecErrors(
  spec: RayJobSpec,
  path: string,
  annotations: Labels,
  settings: JobSettings,
): FieldError[] {
  const tooWide = widthErrors(spec, path);
  if (tooWide.length > 0) return tooWide;
  return [
    ...clusterErrors(spec, annotations, settings),
    ...modeErrors(spec),
    ...requestErrors(spec),
    ...lifetimeErrors(spec),
    ...deletionErrors(spec, borrowsCluster(spec), settings),
  ].map(({ field, message }) => ({
    field: field.startsWith('metadata.') ? field : `${path}.${field}`,
    message,
  }));
}

export function jobErrors(job: RayJob, spec: RayJobSpec, settings: JobSettings): FieldError[] {
  const errors = [
    ...nameErrors(job.metadata, MAX_NAME_LENGTH),
    ...jobSpecErrors(spec, 'spec', job.metadata.annotations ?? {}, settings),
  ];
  return errors.length > 0 ? errors : gangErrors(job, settings.cluster);
}
