import type { Kind, KubeObject, Raw } from '@headway-k8s/core';
import type { Static, TObject } from 'typebox';
import { embeddedTypesIn } from './embedded.js';

interface PrinterColumn {
  readonly name: string;
  readonly type: 'string' | 'integer' | 'boolean' | 'date';
  readonly jsonPath: string;
  readonly description?: string;
  /** Above 0, it shows only with `-o wide`. */
  readonly priority?: number;
}

/** The reasons of an object's waits. */
export const WAIT_COLUMN: PrinterColumn = {
  name: 'Waiting',
  type: 'string',
  jsonPath: String.raw`.metadata.annotations.waiting\.headway\.dev/for`,
};

/** A version that is still served, and never stored. */
export interface EarlierVersion {
  readonly version: string;
  readonly schema: TObject;
  readonly columns?: readonly PrinterColumn[];
  /** The Service of the operator that converts it, if its fields differ. */
  readonly convertedBy?: string;
}

export interface ResourceDefinition<Schema extends TObject = TObject> extends Kind {
  readonly shortNames?: readonly string[];
  /** Such as `all`, for `kubectl get all`. */
  readonly categories?: readonly string[];
  /** Everything but `apiVersion`, `kind` and `metadata`. A `status` becomes a subresource. */
  readonly schema: Schema;
  /** Age is added as the last, unless it is among them. */
  readonly columns?: readonly PrinterColumn[];
  /** The paths that `kubectl scale` and autoscalers use. */
  readonly scale?: Readonly<
    Record<'specReplicasPath' | 'statusReplicasPath' | 'labelSelectorPath', string>
  >;
  readonly selectableFields?: readonly string[];
  readonly earlier?: EarlierVersion;
  /** Another kind that has the same CRD, as a version that is not stored. */
  readonly sibling?: ResourceDefinition;
}

/** The type of a stored object with this schema. */
export type ObjectOf<Schema extends TObject> = KubeObject & Raw<Static<Schema>>;

/**
 * A kind that we serve, and the one source of its type, its validation and its CRD. It is exported
 * so that the emitted declarations can name it.
 */
export type CustomResource<Schema extends TObject = TObject> = ResourceDefinition<Schema> &
  Kind<ObjectOf<Schema>>;

export function defineResource<Schema extends TObject>(
  definition: ResourceDefinition<Schema>,
): CustomResource<Schema> {
  const embedded = embeddedTypesIn(definition.schema.properties['spec'] ?? {}, ['spec']);
  return { ...definition, embedded } as CustomResource<Schema>;
}

function versionOf(
  { scale }: ResourceDefinition,
  {
    version,
    schema,
    columns = [],
    selectableFields,
  }: EarlierVersion & Pick<ResourceDefinition, 'selectableFields'>,
) {
  const age: PrinterColumn = { name: 'Age', type: 'date', jsonPath: '.metadata.creationTimestamp' };
  const properties = {
    apiVersion: { type: 'string', description: 'The API group and version of this object.' },
    kind: { type: 'string', description: 'The kind of this object.' },
    metadata: { type: 'object' },
    ...schema.properties,
  };
  return {
    name: version,
    served: true,
    storage: true,
    schema: { openAPIV3Schema: { ...schema, properties } },
    subresources: 'status' in schema.properties ? { status: {}, scale } : undefined,
    additionalPrinterColumns: columns.some(({ jsonPath }) => jsonPath === age.jsonPath)
      ? columns
      : [...columns, age],
    selectableFields: selectableFields?.map((jsonPath) => ({ jsonPath })),
  };
}

/**
 * A placeholder webhook. Until the operator sets its own address, conversions fail, so no object is
 * read or written unconverted.
 */
function conversionBy(name: string) {
  const service = { name, namespace: 'headway-system', path: '/convert' };
  return {
    strategy: 'Webhook',
    webhook: { conversionReviewVersions: ['v1'], clientConfig: { service } },
  };
}

export function crdOf(resource: ResourceDefinition) {
  const { group, kind, plural, shortNames, categories, earlier, sibling } = resource;
  const singular = kind.toLowerCase();
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.${group}` },
    spec: {
      group,
      scope: resource.namespaced ? 'Namespaced' : 'Cluster',
      names: { kind, listKind: `${kind}List`, plural, singular, shortNames, categories },
      conversion: earlier?.convertedBy && conversionBy(earlier.convertedBy),
      versions: [
        versionOf(resource, resource),
        ...(earlier ? [{ ...versionOf(resource, earlier), storage: false, deprecated: true }] : []),
        ...(sibling ? [{ ...versionOf(sibling, sibling), storage: false }] : []),
      ],
    },
  };
}
