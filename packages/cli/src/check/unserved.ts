// Objects of other projects' kinds, which a cluster cannot take unless it serves them.
import { apiVersionOf, CustomResourceDefinition } from '@headway-k8s/core';
import type { Connection } from '@headway-k8s/inspect';
import { valueAt } from '@headway-k8s/jobs';
import type { Typed } from '../manifests/unpack.js';
import type { Remark } from './report.js';

function defines(crd: Typed, { apiVersion, kind }: Typed): boolean {
  const isNamed = valueAt(crd, ['spec', 'names', 'kind']) === kind;
  const isInGroup = valueAt(crd, ['spec', 'group']) === apiVersion.replace(/\/.*/, '');
  return crd.kind === CustomResourceDefinition.kind && isNamed && isInGroup;
}

/** `all` are the objects of the files, whose CRDs count as applied. */
export function unservedRemark(
  object: Typed,
  all: readonly Typed[],
  { discovery }: Connection,
): Remark | undefined {
  const served = discovery.kindOf(object);
  if (served && apiVersionOf(served) === object.apiVersion) return undefined;
  // A configuration file, such as a Kustomization, has no name and is never applied.
  const isNamed = ['name', 'generateName'].some((key) => valueAt(object, ['metadata', key]));
  if (!isNamed || all.some((one) => defines(one, object))) return undefined;
  const other = served ? `; it serves ${apiVersionOf(served)}` : '';
  return {
    level: 'blocked',
    field: 'kind',
    reason: served ? 'VersionNotServed' : 'CRDNotInstalled',
    message: `the cluster does not serve ${object.kind} in ${object.apiVersion}${other}`,
  };
}
