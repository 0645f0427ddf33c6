// Finds a TrainJob's Jobs and Pods, without caching those of every other JobSet.
import { JobSetLabel, type JobSet } from '@headway-k8s/api';
import { hasLabel, isControlledBy, Job, Pod } from '@headway-k8s/core';
import type { Kind, KubeObject, LabelSelector, Use, View } from '@headway-k8s/core';
import { INITIALIZERS, jobSetSelector, NODE } from '@headway-k8s/jobs';

/** The replicated jobs that Kubeflow's SDK knows. Their names also find the Pods that Trainer made. */
export const USUAL_NAMES: readonly string[] = [NODE, 'launcher', ...Object.values(INITIALIZERS)];

/** On a TrainJob's Secret, and on the Jobs and Pods of any replicated job of another name. */
export const OF_TRAINJOB = 'training.headway.dev/trainjob';

const SELECTORS: Readonly<Record<string, LabelSelector>> = {
  'of-usual-steps': {
    matchExpressions: [{ key: JobSetLabel.replicatedJobName, operator: 'In', values: USUAL_NAMES }],
  },
  'of-other-steps': hasLabel(OF_TRAINJOB),
};

const subsetsOf = <T extends KubeObject>(kind: Kind<T>): Kind<T>[] =>
  Object.keys(SELECTORS).map((subset) => ({ ...kind, subset }));

export const POD_KINDS = subsetsOf(Pod);
const JOB_KINDS = subsetsOf(Job);

export const MEMBER_USES: readonly Use[] = [...POD_KINDS, ...JOB_KINDS].map((kind) => ({
  kind,
  watch: SELECTORS[kind.subset ?? ''],
}));

export interface Members {
  readonly jobs: readonly Job[];
  readonly pods: readonly Pod[];
}

export function membersOf(view: View, jobSet: JobSet | undefined): Members {
  if (!jobSet) return { jobs: [], pods: [] };
  const { namespace, uid } = jobSet.metadata;
  const labelled = <T extends KubeObject>(kinds: readonly Kind<T>[]) => {
    const query = { namespace, labels: jobSetSelector(jobSet.metadata) };
    const all = kinds.flatMap((kind) => view.list(kind, query));
    return [...new Map(all.map((one) => [one.metadata.uid, one])).values()];
  };
  return {
    jobs: labelled(JOB_KINDS).filter((job) => isControlledBy(job, jobSet)),
    // JobSet's earlier releases set no UID.
    pods: labelled(POD_KINDS).filter(
      ({ metadata }) => (metadata.labels?.[JobSetLabel.uid] ?? uid) === uid,
    ),
  };
}
