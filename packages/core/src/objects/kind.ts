import type { KubeObject } from './object.js';

declare const objectType: unique symbol;

/** One of Kubernetes' own types, at a place where a kind's CRD stores it unchecked. */
export interface EmbeddedType {
  /** Field names from the object's root. `*` is each value of a map, and a list needs no step. */
  readonly path: readonly string[];
  /** The API version whose OpenAPI document describes the type, such as `batch/v1`. */
  readonly apiVersion: string;
  /** The type's name in that document, such as `io.k8s.api.core.v1.PodTemplateSpec`. */
  readonly name: string;
}

/** Where objects of one type live in the API. */
export interface Kind<T extends KubeObject = KubeObject> {
  /** Empty for the core group. */
  readonly group: string;
  readonly version: string;
  readonly kind: string;
  readonly plural: string;
  readonly namespaced: boolean;
  readonly metadataOnly?: boolean;
  /** Names a second watch of the same objects, for a selection that the first cannot express. */
  readonly subset?: string;
  /**
   * For a CRD whose versions are different kinds of object. The API server shows each object in every
   * version, and this says which are of this one. Reads and webhooks leave the others out.
   */
  readonly includes?: (object: KubeObject) => boolean;
  /** A validating webhook for the kind looks for unknown fields in these. */
  readonly embedded?: readonly EmbeddedType[];
  readonly [objectType]?: T;
}

/**
 * Names a kind, and ties it to the type of its objects.
 *
 * @example
 * const names = { group: 'example.com', version: 'v1', kind: 'Task', plural: 'tasks' };
 * const Task = defineKind<Task>({ ...names, namespaced: true });
 */
export function defineKind<T extends KubeObject>(kind: Kind): Kind<T> {
  return kind as Kind<T>;
}

/** The same objects without spec and status, which makes them cheap to watch. */
export function metadataOf(kind: Kind): Kind {
  return { ...kind, metadataOnly: true };
}

export function isIncluded({ includes, metadataOnly }: Kind, object: KubeObject): boolean {
  return !includes || metadataOnly === true || includes(object);
}

export function apiVersionOf({ group, version }: Kind): string {
  return group ? `${group}/${version}` : version;
}

/** The name that kubectl and CRDs use, such as `jobs.batch`. */
export function resourceOf({ group, plural }: Pick<Kind, 'group' | 'plural'>): string {
  return group ? `${plural}.${group}` : plural;
}

export function kindId(kind: Kind): string {
  const subset = kind.subset ? `/${kind.subset}` : '';
  return `${resourceOf(kind)}/${kind.version}${subset}${kind.metadataOnly ? '/metadata' : ''}`;
}
