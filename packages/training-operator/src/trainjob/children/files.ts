// A TrainJob's ConfigMaps and its Secret. Each is made once, and never changed.
import type { TrainingRuntime, TrainJob } from '@headway-k8s/api';
import { controllerReference, create, hasLabel, isControlledBy } from '@headway-k8s/core';
import { metadataOf, progressing, Secret, stringifyJson } from '@headway-k8s/core';
import type { Kind, Use, View, Write } from '@headway-k8s/core';
import { RuntimeSnapshot, SNAPSHOT_KEY, snapshotNameOf } from '@headway-k8s/jobs';
import type { Step } from '@headway-k8s/jobs';
import { policyOf } from '../policies/all.js';
import type { PolicyContext } from '../policies/policy.js';
import { CREATING } from './jobset.js';
import { OF_TRAINJOB } from './members.js';

/** The cache of snapshots has the name and owner of every ConfigMap. */
const AnyConfigMap = RuntimeSnapshot;
const OwnSecret: Kind<Secret> = { ...Secret, subset: 'of-trainjobs' };
/** Trainer's Secrets have no label to watch them by. */
const AnySecret: Kind = { ...metadataOf(Secret), subset: 'unlabelled' };

export const FILE_USES: readonly Use[] = [
  { kind: AnyConfigMap, verbs: ['create'], project: [] },
  { kind: metadataOf(OwnSecret), watch: hasLabel(OF_TRAINJOB), verbs: ['create'] },
  { kind: AnySecret },
];

/** Over 500 bits. */
const SEED_LENGTH = 100;

const metadataFor = (job: TrainJob, name: string) => ({
  name,
  namespace: job.metadata.namespace,
  ownerReferences: [controllerReference(job)],
});

/** The copy is JSON, which Trainer reads as YAML. */
export function createSnapshot(job: TrainJob, runtime: TrainingRuntime): Write {
  const { apiVersion, kind, metadata, spec } = runtime;
  const { name, namespace, labels } = metadata;
  const text = stringifyJson({ apiVersion, kind, metadata: { name, namespace, labels }, spec });
  const manifest = {
    metadata: metadataFor(job, snapshotNameOf(job)),
    data: { [SNAPSHOT_KEY]: text },
  };
  return create(RuntimeSnapshot, manifest, CREATING);
}

/** Makes what the ML policy mounts. */
export function ensureFiles(view: View, job: TrainJob, context: PolicyContext): Step {
  const exists = (kind: Kind, name: string) => {
    const found = view.get(kind, { name, namespace: job.metadata.namespace });
    return found !== undefined && isControlledBy(found, job);
  };
  const policy = policyOf(context.runtime);
  const files = policy?.configMap?.(context);
  const secret = policy?.secret?.(context);
  const writes: Write[] = [];
  if (files && !exists(AnyConfigMap, files.name)) {
    const manifest = { metadata: metadataFor(job, files.name), data: files.data };
    writes.push(create(AnyConfigMap, manifest, CREATING));
  }
  if (secret && !exists(metadataOf(OwnSecret), secret.name) && !exists(AnySecret, secret.name)) {
    const labels = { [OF_TRAINJOB]: job.metadata.name };
    const metadata = { ...metadataFor(job, secret.name), labels };
    writes.push(
      create(OwnSecret, { metadata, ...secret.content(view.random(SEED_LENGTH)) }, CREATING),
    );
  }
  return { writes, held: writes.length > 0 ? progressing : undefined };
}
