// Which objects are Headway's, and which were meant to be.
import { crdsWithEmbeddedTypes, type OperatorName } from '@headway-k8s/api';
import type { FieldError } from '@headway-k8s/core';
import { OPERATOR_NAMES } from '@headway-k8s/inspect';
import type { Typed } from '../manifests/unpack.js';
import { nearest } from '@headway-k8s/inspect';
import { builtInSchema } from './built-in-types.js';
import type { Schema } from './schema.js';

export interface OurKind {
  readonly operator: OperatorName;
  readonly apiVersion: string;
  readonly kind: string;
  readonly namespaced: boolean;
  readonly schema: Schema;
  /** Unset for a version that is converted before any webhook sees it. */
  readonly isCurrent: boolean;
}

/** The API server knows `metadata` by itself, and drops a new object's status. */
function forManifests({ properties, ...rest }: Schema): Schema {
  const status = properties?.status && { status: {} };
  const metadata = { ...builtInSchema('V1ObjectMeta'), default: {} };
  return { ...rest, properties: { ...properties, metadata, ...status } };
}

export const OUR_KINDS: readonly OurKind[] = OPERATOR_NAMES.flatMap((operator) =>
  crdsWithEmbeddedTypes([operator]).flatMap(({ spec: { group, names, scope, versions } }) =>
    versions.map(({ name, schema, deprecated }) => ({
      operator,
      apiVersion: `${group}/${name}`,
      kind: names.kind,
      namespaced: scope === 'Namespaced',
      schema: forManifests(schema?.openAPIV3Schema as Schema),
      isCurrent: !deprecated,
    })),
  ),
);

const groupOf = (apiVersion: string) => apiVersion.split('/').slice(0, -1).join('/');

export function ourKindOf({ apiVersion, kind }: Typed): OurKind | undefined {
  return OUR_KINDS.find((one) => one.kind === kind && one.apiVersion === apiVersion);
}

export function currentKindOf(kind: OurKind): OurKind {
  if (kind.isCurrent) return kind;
  return OUR_KINDS.find((one) => one.kind === kind.kind && one.isCurrent) ?? kind;
}

/**
 * The typo in an `apiVersion` or `kind` that was meant to be ours. Skipping that object would hide
 * all its other faults.
 */
export function typoIn({ apiVersion, kind }: Typed): FieldError | undefined {
  const group = groupOf(apiVersion);
  const named = OUR_KINDS.filter((one) => one.kind === kind);
  const versions = named.map((one) => one.apiVersion);
  // Another project's Workload has a group of its own, with a dot in it.
  const isMeant = !group.includes('.') || nearest(group, versions.map(groupOf));
  if (named.length > 0 && isMeant) {
    return { field: 'apiVersion', message: `must be ${versions.join(' or ')} for a ${kind}` };
  }
  const inGroup = OUR_KINDS.filter((one) => groupOf(one.apiVersion) === group);
  const meant = nearest(
    kind,
    inGroup.map((one) => one.kind),
  );
  if (!meant) return undefined;
  return { field: 'kind', message: `is not a kind of ${group}; did you mean ${meant}?` };
}
