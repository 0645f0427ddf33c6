// What `check` finds. `Report` is the shape of `-o json`, which docs/check.md promises.
import type { FieldError } from '@headway-k8s/core';
import type { Position } from '@headway-k8s/core/internal';

/** Something to say of one object. `field` is empty for the whole of it. */
export interface Remark extends FieldError {
  readonly level: 'error' | 'warning' | 'blocked' | 'unknown' | 'ok';
  /** The wait that the job would be in. */
  readonly reason?: string;
}

export interface Finding extends Remark, Position {
  readonly file: string;
  readonly object?: { readonly apiVersion: string; readonly kind: string; readonly name?: string };
}

export interface Report {
  readonly format: 1;
  readonly state: 'ok' | 'invalid' | 'blocked' | 'unknown';
  readonly usedCluster: boolean;
  readonly files: number;
  readonly checked: number;
  /** How many objects of each kind. */
  readonly passedOver: Readonly<Record<string, number>>;
  /** Those in a folder that hold no Kubernetes object. */
  readonly otherFiles: readonly string[];
  readonly findings: readonly Finding[];
  readonly notes: readonly string[];
}

export const asError = ({ field, message }: FieldError): Remark => ({
  level: 'error',
  field,
  message,
});

export const isError = ({ level }: Remark) => level === 'error';
