import type { Container, PodSpec } from '@headway-k8s/core';

/** securityContext values that a process on the local node already satisfies. */
const ALREADY_SATISFIED: Record<string, unknown> = {
  runAsUser: 0,
  runAsGroup: 0,
  fsGroup: 0,
  runAsNonRoot: false,
  privileged: false,
  readOnlyRootFilesystem: false,
  allowPrivilegeEscalation: true,
  procMount: 'Default',
};

const POD_FIELDS = [
  'hostNetwork',
  'hostPID',
  'hostIPC',
  'shareProcessNamespace',
  'runtimeClassName',
  'resourceClaims',
  'hostnameOverride',
] as const;

/** The paths of the Pod's fields that process mode ignores. */
export function notHonoured(spec: PodSpec): string[] {
  const ofContainers = (field: 'initContainers' | 'containers') =>
    (spec[field] ?? []).flatMap((container, index) =>
      ofContainer(container).map((path) => `${field}[${index}].${path}`),
    );
  return [
    ...POD_FIELDS.filter((field) => spec[field]),
    ...(spec.hostUsers === false ? ['hostUsers'] : []),
    ...(spec.dnsPolicy === 'Default' ? ['dnsPolicy'] : []),
    ...ofSecurityContext(spec.securityContext),
    ...ofContainers('initContainers'),
    ...ofContainers('containers'),
  ].map((path) => `spec.${path}`);
}

function ofContainer(container: Container): string[] {
  const { ports = [], volumeMounts = [], volumeDevices = [], lifecycle } = container;
  const probes = ['startupProbe', 'readinessProbe', 'livenessProbe'] as const;
  return [
    ...(['stdin', 'tty'] as const).filter((field) => container[field]),
    ...probes.filter((probe) => container[probe]?.grpc).map((probe) => `${probe}.grpc`),
    ...ports.flatMap(({ hostPort }, index) => (hostPort ? [`ports[${index}].hostPort`] : [])),
    ...volumeMounts.flatMap(({ mountPropagation = 'None' }, index) =>
      mountPropagation === 'None' ? [] : [`volumeMounts[${index}].mountPropagation`],
    ),
    ...(volumeDevices.length > 0 ? ['volumeDevices'] : []),
    ...(lifecycle?.stopSignal ? ['lifecycle.stopSignal'] : []),
    ...ofSecurityContext(container.securityContext),
  ];
}

function ofSecurityContext(context: object = {}): string[] {
  return Object.entries(context)
    .filter(([field, value]) => ALREADY_SATISFIED[field] !== value)
    .map(([field]) => `securityContext.${field}`);
}
