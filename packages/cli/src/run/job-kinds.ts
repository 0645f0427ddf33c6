// Which objects of a file `run` follows, and which Pods are whose.
import {
  controllerOf,
  CustomResourceDefinition,
  keyOf,
  Namespace,
  Pod,
  type KubeObject,
} from '@headway-k8s/core';
import { endingsOf } from '@headway-k8s/inspect';
import { JOB_KINDS, JOB_KINDS_BY_NAME, type Ending } from '@headway-k8s/jobs';
import type { FileObject } from '../manifests/read.js';

/** A RayService can only fail, so it has no end to wait for. */
const canSucceed = (endings: readonly Ending[]) => endings.some(({ succeeded }) => succeeded);

export const JOB_KIND_NAMES = [
  ...JOB_KINDS_BY_NAME.filter(({ endings }) => canSucceed(endings)).map(({ kind }) => kind.kind),
  Pod.kind,
];

/** Whether it has an end to wait for. */
export function isJob({ object }: FileObject): boolean {
  return canSucceed(endingsOf(object));
}

/** What other objects need before the server will even check them. */
export function isFoundation({ object }: FileObject): boolean {
  return [Namespace.kind, CustomResourceDefinition.kind].includes(object.kind);
}

/** The keys of the jobs that a Pod may belong to. */
export function possibleOwners(pod: Pod): (string | undefined)[] {
  const { uid, namespace } = pod.metadata;
  const labelled = JOB_KINDS.flatMap((jobKind) => {
    const { uid: jobUid, name } = jobKind.jobOf?.(pod) ?? {};
    return [jobUid, name && `${jobKind.kind.kind} ${keyOf({ namespace, name })}`];
  });
  return [uid, controllerOf(pod)?.uid, ...labelled];
}

export function ownerKeys({ kind, metadata }: KubeObject): string[] {
  return [metadata.uid, `${kind} ${keyOf(metadata)}`];
}
