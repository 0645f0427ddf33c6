// The page's questions, checked before they reach the cluster.
import { isDnsLabel } from '@headway-k8s/core';
import { resourceName, type Target } from '@headway-k8s/inspect';
import { GATED_KINDS, JOB_KINDS } from '@headway-k8s/jobs';
import { ProblemError } from './problems.js';

export type Query = Readonly<Partial<Record<string, string>>>;

const KINDS = [...JOB_KINDS.map(({ kind }) => kind), ...GATED_KINDS];

/** Undefined for all namespaces. */
export function namespaceIn({ namespace }: Query): string | undefined {
  if (!namespace || isDnsLabel(namespace)) return namespace || undefined;
  throw new ProblemError('refused', `"${namespace}" is not the name of a namespace.`);
}

/** Only a job can be named, so that no link can put a Secret on the screen. */
export function targetIn({ kind: typed = '', name = '' }: Query): Target {
  const kind = KINDS.find((one) => one.kind.toLowerCase() === typed);
  if (!kind) throw new ProblemError('notFound', `"${typed}" is not a kind of job.`);
  // A trailing `.v1` picks the core group, where a bare `pods` could be the metrics API's.
  return { kind: kind.group ? resourceName(kind) : `${kind.plural}.${kind.version}`, name };
}
