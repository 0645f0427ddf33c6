// A TrainJob runs the copy of its runtime that was made when it was first seen.
import { ClusterTrainingRuntime, TrainingRuntime, type TrainJob } from '@headway-k8s/api';
import {
  ConfigMap,
  isControlledBy,
  isDnsSubdomain,
  keepDigits,
  parseBoundedYaml,
} from '@headway-k8s/core';
import type { AdmissionView, Kind, KubeObject, Use, View } from '@headway-k8s/core';
import { valueAt } from '../json/paths.js';
import { readRuntime, type ReadRuntime } from './runtime-spec.js';

export const SNAPSHOT_KEY = 'runtime';
export const RuntimeSnapshot: Kind<ConfigMap> = { ...ConfigMap, subset: 'runtime-snapshots' };

export const RUNTIME_KINDS: readonly Kind<TrainingRuntime>[] = [
  ClusterTrainingRuntime,
  TrainingRuntime,
];

export const RUNTIME_USES: readonly Use[] = [
  ...RUNTIME_KINDS.map((kind): Use => ({ kind, watch: true })),
  // Trainer puts no label on its snapshots, so no selector finds them.
  { kind: RuntimeSnapshot, watch: true, project: [`data.${SNAPSHOT_KEY}`] },
];

export const snapshotNameOf = ({ metadata }: KubeObject) => `${metadata.name}-runtime-snapshot`;

/** Undefined if `runtimeRef` names no kind of runtime. */
export function runtimeKindOf({ spec }: TrainJob) {
  const { apiGroup = TrainingRuntime.group, kind = ClusterTrainingRuntime.kind } =
    spec?.runtimeRef ?? {};
  return RUNTIME_KINDS.find((one) => one.group === apiGroup && one.kind === kind);
}

/** The most that a ConfigMap holds. */
const MAX_SNAPSHOT_CHARACTERS = 2 ** 20;

function readSnapshot({ data }: ConfigMap): ReadRuntime {
  const options = { logLevel: 'error', uniqueKeys: false, intAsBigInt: true } as const;
  const [document] = parseBoundedYaml(data?.[SNAPSHOT_KEY] ?? '', MAX_SNAPSHOT_CHARACTERS, options);
  // The parser's message is left out, as it quotes the text.
  if (!document || document.errors.length > 0)
    return { errors: [{ field: `data.${SNAPSHOT_KEY}`, message: 'must be a runtime, as YAML' }] };
  return readRuntime(valueAt(document.toJS({ maxAliasCount: -1, reviver: keepDigits }), ['spec']));
}

export type FoundRuntime = ReadRuntime & {
  /** The snapshot, or else the runtime itself. */
  readonly source: KubeObject;
  readonly isSnapshot: boolean;
};

const found = new WeakMap<KubeObject, FoundRuntime>();

function remembered(source: KubeObject, isSnapshot: boolean, read: () => ReadRuntime) {
  const result = found.get(source) ?? { ...read(), source, isSnapshot };
  found.set(source, result);
  return result;
}

/** The job's snapshot, or else the runtime that it names. Undefined if neither exists. */
export function findRuntime(job: TrainJob, view: View | AdmissionView): FoundRuntime | undefined {
  const { namespace, resourceVersion } = job.metadata;
  const kind = runtimeKindOf(job);
  const name = job.spec?.runtimeRef.name;
  if (!kind || !name) return undefined;
  // A job that is not stored yet has no snapshot, and may have no name.
  const snapshot = resourceVersion
    ? view.get(RuntimeSnapshot, { namespace, name: snapshotNameOf(job) })
    : undefined;
  if (snapshot && isControlledBy(snapshot, job))
    return remembered(snapshot, true, () => readSnapshot(snapshot));
  const isAskable = isDnsSubdomain(name) && !view.notInstalled(kind);
  const live = isAskable ? view.get(kind, { namespace, name }) : undefined;
  return live && remembered(live, false, () => readRuntime(live.spec));
}
