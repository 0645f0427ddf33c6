// The APIServices that send an operator's aggregated APIs to it. One with nothing behind it breaks
// discovery and the deletion of namespaces, so each follows whichever operator runs.
import type { V1APIService } from '@kubernetes/client-node';
import type { AggregatedApi } from '../decision/aggregated-api.js';
import { builtIn, type Stored } from '../objects/built-in-kinds.js';
import { mergePatch, sameJson, type JsonObject } from '../objects/merge-patch.js';
import type { KubeObject } from '../objects/object.js';
import type { ClientConfig } from './conversion-target.js';

export type APIService = Stored<V1APIService>;
export const APIService = builtIn<APIService>(
  'apiregistration.k8s.io',
  'APIService',
  'apiservices',
  'Cluster',
);

/** The part of the spec that another operator had, as JSON, which is a stored format. */
const TAKEN_OVER = 'headway.dev/taken-over-from';

export const apiServiceName = ({ group, version }: AggregatedApi) => `${version}.${group}`;

export interface ApiServiceTarget {
  readonly service: NonNullable<ClientConfig['service']>;
  readonly caBundle: string;
  /** The object with which a new APIService is deleted. */
  readonly owner: KubeObject;
}

const isOwn = ({ spec }: APIService, { service }: Pick<ApiServiceTarget, 'service'>) =>
  spec?.service?.name === service.name && spec.service.namespace === service.namespace;

function ownerReferences({ owner: { apiVersion, kind, metadata } }: ApiServiceTarget) {
  return [{ apiVersion, kind, name: metadata.name, uid: metadata.uid }];
}

/** `preference` is higher for a version that clients should choose. */
export function newApiService(api: AggregatedApi, preference: number, target: ApiServiceTarget) {
  const { group, version } = api;
  const { service, caBundle } = target;
  return {
    metadata: { name: apiServiceName(api), ownerReferences: ownerReferences(target) },
    spec: {
      group,
      version,
      service,
      caBundle,
      groupPriorityMinimum: 100,
      versionPriority: 100 + preference,
    },
  };
}

/** The patch that points an APIService at this operator, and remembers where it pointed before. */
export function takeOver(stored: APIService, target: ApiServiceTarget): JsonObject | undefined {
  const { metadata, spec } = stored;
  const { service, caBundle, insecureSkipTLSVerify } = spec ?? {};
  const before = isOwn(stored, target)
    ? {}
    : { [TAKEN_OVER]: JSON.stringify({ service, caBundle, insecureSkipTLSVerify }) };
  const change = mergePatch(stored, {
    ...stored,
    metadata: {
      ...metadata,
      annotations: { ...metadata.annotations, ...before },
      ownerReferences: ownerReferences(target),
    },
    spec: {
      ...spec,
      service: target.service,
      caBundle: target.caBundle,
      insecureSkipTLSVerify: undefined,
    },
  });
  return sameJson(change, { metadata: { annotations: {} } }) ? undefined : change;
}

/** The patch that gives an APIService back to the operator that had it, or `delete` if none did. */
export function giveBack(
  stored: APIService,
  target: ApiServiceTarget,
): JsonObject | 'delete' | undefined {
  const { annotations, ownerReferences: owners } = stored.metadata;
  const before = annotations?.[TAKEN_OVER];
  const metadata = { annotations: { [TAKEN_OVER]: null }, ownerReferences: null };
  if (!isOwn(stored, target))
    return owners?.some(({ uid }) => uid === target.owner.metadata.uid) ? { metadata } : undefined;
  return before
    ? { metadata, spec: { caBundle: null, ...(JSON.parse(before) as object) } }
    : 'delete';
}
