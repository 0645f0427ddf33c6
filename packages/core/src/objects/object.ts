import type { V1ObjectMeta, V1OwnerReference } from '@kubernetes/client-node';
import { parseJson, stringifyJson } from './json.js';

/**
 * A type as it is on the wire, and read-only. The client library's models hold `Date`s and rename
 * reserved words (`_default`); raw JSON does neither.
 */
export type Raw<T> = T extends Date
  ? string
  : T extends readonly (infer Item)[]
    ? readonly Raw<Item>[]
    : T extends object
      ? { readonly [Key in keyof T as Key extends `_${infer Word}` ? Word : Key]: Raw<T[Key]> }
      : T;

/** A private copy that may be changed. */
export type Draft<T> = T extends object ? { -readonly [Key in keyof T]: Draft<T[Key]> } : T;

export type Labels = Readonly<Record<string, string>>;
export type ObjectMeta = Raw<V1ObjectMeta>;
export type OwnerReference = Raw<V1OwnerReference>;

/** Identifies an object of a known kind. Any object's `metadata` will do. */
export interface ObjectName {
  readonly name: string;
  readonly namespace?: string;
}

/** An object as the API server stores it. */
export interface KubeObject {
  readonly apiVersion: string;
  readonly kind: string;
  readonly metadata: ObjectMeta & {
    readonly name: string;
    readonly uid: string;
    readonly resourceVersion: string;
    readonly creationTimestamp: string;
  };
}

/** An object yet to be created. */
export type Manifest<T extends KubeObject> = Omit<T, keyof KubeObject | 'status'> & {
  readonly metadata: ObjectMeta;
};

export type StatusOf<T> = T extends { readonly status?: infer Status } ? Status : never;
export type SpecOf<T> = T extends { readonly spec?: infer Spec } ? Spec : never;

export function draftOf<T>(value: T): Draft<T> {
  // Unlike structuredClone, this also separates two references to one object.
  return parseJson(stringifyJson(value)) as Draft<T>;
}

/** A copy without null fields, which is what YAML makes of empty ones. */
export function withoutNulls(value: unknown): unknown {
  return parseJson(stringifyJson(value, (_key, item) => item ?? undefined));
}

/**
 * Sorts by name, so that a message about the first of several objects is the same in every pass.
 */
export function byName(a: KubeObject, b: KubeObject): number {
  return a.metadata.name < b.metadata.name ? -1 : 1;
}

/** `namespace/name`, or the name alone outside namespaces. */
export function keyOf({ name, namespace }: ObjectName): string {
  return namespace ? `${namespace}/${name}` : name;
}

export function nameOf(key: string): ObjectName {
  const slash = key.indexOf('/');
  return slash < 0 ? { name: key } : { namespace: key.slice(0, slash), name: key.slice(slash + 1) };
}

export function controllerOf(object: { metadata: ObjectMeta }): OwnerReference | undefined {
  return object.metadata.ownerReferences?.find((reference) => reference.controller);
}

export function isControlledBy(child: KubeObject, owner: KubeObject): boolean {
  return controllerOf(child)?.uid === owner.metadata.uid;
}

export function controllerReference({ apiVersion, kind, metadata }: KubeObject): OwnerReference {
  const { name, uid } = metadata;
  return { apiVersion, kind, name, uid, controller: true, blockOwnerDeletion: true };
}

export function isDeleting(object: { metadata: ObjectMeta }): boolean {
  return object.metadata.deletionTimestamp !== undefined;
}

/** Formats milliseconds since the epoch as the API writes a time, in whole seconds. */
export function timestamp(time: number): string {
  return `${new Date(time).toISOString().slice(0, 19)}Z`;
}

/** The milliseconds of a timestamp, or 0 if it is absent or malformed. */
export function timeOf(stamp: string | undefined): number {
  return Date.parse(stamp ?? '') || 0;
}

export const createdAt = ({ metadata }: KubeObject): number => timeOf(metadata.creationTimestamp);
