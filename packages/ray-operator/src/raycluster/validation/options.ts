// The rules of a cluster's optional features.
import { RayAnnotation, type RayClusterSpec } from '@headway-k8s/api';
import { errorIf, isDnsSubdomain, type FieldError, type Labels } from '@headway-k8s/core';
import { annotationField } from '@headway-k8s/jobs';
import { isFaultTolerant } from '../../cluster-spec/fault-tolerance.js';
import { podSpecOf, rayContainerOf, variableOf, type GroupSpec } from '../../cluster-spec/spec.js';
import { isAtLeast } from '../../cluster-spec/version.js';
import { AUTOSCALER_COMMAND_VARIABLE, AUTOSCALER_V2_VARIABLE } from '../auxiliary/autoscaler.js';

const headVariablePath = (path: string, name: string) =>
  `${path}.headGroupSpec.template.spec.containers[0].env[${name}]`;

export function unsupportedErrors(spec: RayClusterSpec, path: string): FieldError[] {
  const { tlsOptions, historyServerOptions, idleSuspend, idleTerminationOptions } = spec;
  const standby = spec.gcsFaultToleranceOptions?.activePassiveHeadOptions;
  const fields: [string, unknown][] = [
    ...Object.entries({ tlsOptions, historyServerOptions, idleSuspend, idleTerminationOptions }),
    ['gcsFaultToleranceOptions.activePassiveHeadOptions.enabled', standby?.enabled],
    ...(spec.workerGroupSpecs ?? []).map(({ labelRefs }, index): [string, unknown] => [
      `workerGroupSpecs[${index}].labelRefs`,
      labelRefs?.length,
    ]),
  ];
  return fields.flatMap(([field, isSet]) => errorIf(isSet, `${path}.${field}`, 'is not supported'));
}

export function autoscalerErrors(spec: RayClusterSpec, path: string): FieldError[] {
  const { enableInTreeAutoscaling: isOn, autoscalerOptions: options = {}, headGroupSpec } = spec;
  const variable = variableOf(rayContainerOf(headGroupSpec), AUTOSCALER_V2_VARIABLE);
  const variablePath = headVariablePath(path, AUTOSCALER_V2_VARIABLE);
  const asksForV2 = variable?.value === '1' || variable?.value === 'true';
  const isV2 = options.version === 'v2' || asksForV2;
  const needsV2 = 'needs autoscalerOptions.version v2';
  const restartErrors = (group: GroupSpec, at: string) =>
    errorIf(
      isOn && options.version === 'v2' && (podSpecOf(group).restartPolicy || 'Never') !== 'Never',
      `${at}.template.spec.restartPolicy`,
      'must be Never with autoscaler v2',
    );
  return [
    ...errorIf(asksForV2 && !isOn, variablePath, 'needs enableInTreeAutoscaling'),
    ...errorIf(
      isOn && variable && options.version,
      variablePath,
      'cannot go with autoscalerOptions.version',
    ),
    ...errorIf(
      (options.idleTimeoutSeconds ?? 0) < 0,
      `${path}.autoscalerOptions.idleTimeoutSeconds`,
      'must not be negative',
    ),
    ...errorIf(
      variableOf(options, AUTOSCALER_COMMAND_VARIABLE),
      `${path}.autoscalerOptions.env[${AUTOSCALER_COMMAND_VARIABLE}]`,
      'is set by the operator',
    ),
    ...restartErrors(headGroupSpec, `${path}.headGroupSpec`),
    ...(spec.workerGroupSpecs ?? []).flatMap((group, index) => {
      const at = `${path}.workerGroupSpecs[${index}]`;
      const { idleTimeoutSeconds: idle, priority } = group;
      return [
        ...restartErrors(group, at),
        ...errorIf((idle ?? 0) < 0, `${at}.idleTimeoutSeconds`, 'must not be negative'),
        ...errorIf(idle !== undefined && !isV2, `${at}.idleTimeoutSeconds`, needsV2),
        ...errorIf(priority && !isV2, `${at}.priority`, needsV2),
        ...errorIf(
          priority && !isAtLeast(spec.rayVersion, '2.56.0'),
          `${at}.priority`,
          'needs a rayVersion of 2.56.0 or later',
        ),
      ];
    }),
  ];
}

export function redisErrors(spec: RayClusterSpec, path: string, annotations: Labels): FieldError[] {
  const { gcsFaultToleranceOptions: options, headGroupSpec: head } = spec;
  const variable = (name: string, message: string) =>
    errorIf(variableOf(rayContainerOf(head), name), headVariablePath(path, name), message);
  const param = (name: string, message: string) =>
    errorIf(
      name in (head.rayStartParams ?? {}),
      `${path}.headGroupSpec.rayStartParams.${name}`,
      message,
    );
  const annotation = (key: string, message: string) =>
    errorIf(key in annotations, annotationField(key), message);
  const use = (field: string) => `cannot be set; use gcsFaultToleranceOptions.${field}`;
  const timeout = annotations[RayAnnotation.deletionTimeout] ?? '1';

  const always = [
    ...param('redis-username', use('redisUsername')),
    ...variable('REDIS_USERNAME', use('redisUsername')),
  ];
  if (!isFaultTolerant(spec, annotations))
    return [...always, ...variable('RAY_REDIS_ADDRESS', use('redisAddress'))];
  const withOptions = options && [
    ...annotation(RayAnnotation.faultTolerance, 'cannot go with gcsFaultToleranceOptions'),
    ...annotation(RayAnnotation.storageNamespace, use('externalStorageNamespace')),
    ...param('redis-password', use('redisPassword')),
    ...variable('REDIS_PASSWORD', use('redisPassword')),
    ...variable('RAY_REDIS_ADDRESS', use('redisAddress')),
  ];
  return [
    ...always,
    ...(withOptions ?? []),
    ...errorIf(
      !/^[1-9]\d{0,8}$/.test(timeout),
      annotationField(RayAnnotation.deletionTimeout),
      'must be a whole number of seconds above 0',
    ),
  ];
}

export function authErrors(
  { authOptions, rayVersion }: RayClusterSpec,
  path: string,
  ownerKind: string | undefined,
): FieldError[] {
  if (!authOptions) return [];
  const { mode, enableK8sTokenAuth, secretName } = authOptions;
  const modePath = `${path}.authOptions.mode`;
  const k8sPath = `${path}.authOptions.enableK8sTokenAuth`;
  const k8sErrors = [
    ...errorIf(mode !== 'token', k8sPath, 'needs mode token'),
    ...errorIf(!isAtLeast(rayVersion, '2.55.0'), k8sPath, 'needs a rayVersion of 2.55.0 or later'),
    ...errorIf(secretName, k8sPath, 'cannot go with secretName'),
    ...errorIf(ownerKind, k8sPath, `cannot be set for the cluster of a ${ownerKind ?? ''}`),
  ];
  return [
    // Without a mode, the cluster would look protected and be open.
    ...errorIf(!mode, modePath, 'is required: token or disabled'),
    ...errorIf(
      mode === 'token' && !isAtLeast(rayVersion, '2.52.0'),
      modePath,
      'token needs a rayVersion of 2.52.0 or later',
    ),
    ...errorIf(
      secretName && !isDnsSubdomain(secretName),
      `${path}.authOptions.secretName`,
      'must be valid as the name of a Secret',
    ),
    ...(enableK8sTokenAuth ? k8sErrors : []),
  ];
}
