import { FRONT_PROXY_SETTINGS } from '../aggregated/front-proxy.js';
import {
  ConfigMap,
  CustomResourceDefinition,
  Event,
  Lease,
  Pod,
  Secret,
} from '../objects/built-in-kinds.js';
import { kindId, resourceOf, type Kind } from '../objects/kind.js';
import type { ObjectName } from '../objects/object.js';
import { ACCESS_REVIEW, TOKEN_REVIEW, type Permission } from '../transport/reviews.js';
import { APIService, apiServiceName } from '../webhook/api-services.js';
import { CONFIGURATIONS } from '../webhook/entries.js';
import type { Instance } from './instance.js';

const WATCH = ['get', 'list', 'watch'];

/** The rights over one named object. RBAC cannot limit a create to one name. */
function ownObject(kind: Kind, name: ObjectName, verbs: readonly string[]): Permission[] {
  return [
    { kind, namespace: name.namespace, verbs: ['create'] },
    { kind, ...name, verbs },
  ];
}

/** Of the groups in `k8s.io`, the Gateway API and Spark have CRDs, and an older cluster lacks that of devices. */
function mayBeAbsent({ group }: Kind): boolean {
  return (
    group.includes('.') && !/^(?!gateway\.|sparkoperator\.|resource\.)[a-z.]+\.k8s\.io$/.test(group)
  );
}

/**
 * An observer's rights. It reads no logs, but it does poll outside systems, perhaps through a
 * Service's proxy.
 */
function onlyReading(permissions: readonly Permission[]): Permission[] {
  return permissions
    .filter(({ subresource }) => subresource === undefined || subresource === 'proxy')
    .map((one) => ({ ...one, verbs: one.verbs.filter((verb) => WATCH.includes(verb)) }))
    .filter(({ verbs }) => verbs.length > 0);
}

/** All the rights that an instance needs. A permission with no namespace is cluster-wide. */
export function permissionsOf({
  uses,
  controllers,
  settings,
  lease,
  checkpoint,
  upstreamScope,
  secret,
  name,
  admission,
  conversions,
  apis,
}: Instance): Permission[] {
  const scopeOf = (kind: Kind): string | undefined => {
    const isWide = uses.some((use) => use.allNamespaces && kindId(use.kind) === kindId(kind));
    return kind.namespaced && !isWide ? settings.namespace : undefined;
  };
  const declared = uses.flatMap(
    ({ kind, watch, hint, onDemand, verbs = [], grants = [] }): Permission[] => [
      ...grants.map((grant) => ({ kind, namespace: scopeOf(kind), ...grant })),
      {
        kind,
        namespace: scopeOf(kind),
        verbs: [
          ...(watch ? WATCH : ['get', 'list']),
          ...verbs.filter((verb) => verb !== 'patchStatus'),
        ],
        ...((hint ?? onDemand) && verbs.length === 0 && { optional: true }),
      },
      ...(verbs.includes('patchStatus')
        ? [{ kind, namespace: scopeOf(kind), subresource: 'status', verbs: ['patch'] }]
        : []),
      ...(watch && mayBeAbsent(kind)
        ? [{ kind: CustomResourceDefinition, name: resourceOf(kind), verbs: WATCH, optional: true }]
        : []),
    ],
  );
  const ofSources = controllers
    .flatMap(({ sourceRights = [] }) => sourceRights)
    .map(({ kind, verb }) => ({ kind, namespace: scopeOf(kind), verbs: [verb], optional: true }));
  const asked = [...declared, ...ofSources];
  const decided = controllers.flatMap(({ kind }): Permission[] => [
    { kind: Event, namespace: scopeOf(kind), verbs: ['create', 'patch'] },
    // Some clusters ask for this before an owner reference may block its owner's deletion.
    {
      kind,
      namespace: scopeOf(kind),
      subresource: 'finalizers',
      verbs: ['update'],
      optional: true,
    },
  ]);
  const keepsBundles = secret ?? (settings.registersWebhooks && admission.length > 0);
  const reviews =
    settings.metricsSecure && settings.metricsAddress !== 'off'
      ? [TOKEN_REVIEW, ACCESS_REVIEW]
      : [];
  return [
    ...(settings.observeOnly ? onlyReading(asked) : [...asked, ...decided]),
    ...(lease ? ownObject(Lease, lease, ['get', 'patch']) : []),
    ...(checkpoint ? ownObject(ConfigMap, checkpoint, ['get', 'patch']) : []),
    ...(upstreamScope?.namespaces ?? []).map((namespace, index) => ({
      kind: Pod,
      // Ask cluster-wide for upstream's usual namespace, which may not exist and so can have no
      // Role.
      namespace: index === 0 ? namespace : undefined,
      verbs: ['list', 'watch'],
    })),
    // Without this right, any Pod that has upstream's labels counts as upstream's.
    ...(upstreamScope ? [{ kind: ACCESS_REVIEW, verbs: ['create'], optional: true }] : []),
    ...(secret ? ownObject(Secret, secret, [...WATCH, 'patch']) : []),
    ...(keepsBundles ? CONFIGURATIONS : []).map((kind) => ({
      kind,
      name,
      verbs: [...WATCH, 'patch'],
    })),
    ...(keepsBundles ? conversions : []).map(({ kind }) => ({
      kind: CustomResourceDefinition,
      name: resourceOf(kind),
      verbs: [...WATCH, 'patch'],
    })),
    // An apply may create an object under a right that names it, which a plain create may not.
    ...apis.map((api) => ({
      kind: APIService,
      name: apiServiceName(api),
      verbs: [...WATCH, 'create', 'patch', 'delete'],
    })),
    ...(apis.length > 0
      ? [{ kind: ConfigMap, name: FRONT_PROXY_SETTINGS.name, verbs: WATCH }]
      : []),
    ...reviews.map((kind) => ({ kind, verbs: ['create'] })),
  ];
}
