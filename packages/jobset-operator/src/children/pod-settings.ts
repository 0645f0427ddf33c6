// The five parts of a Pod template that may change while a JobSet is suspended. A Job carries a
// fingerprint of each entry that came from the JobSet, so that a resume takes away exactly those
// and leaves what the Job controller or an admission webhook added.
import { createHash } from 'node:crypto';
import { JobSetLabel } from '@headway-k8s/api';
import type { Draft, Job, Labels, PodTemplateSpec, Toleration } from '@headway-k8s/core';
import type { DefaultedReplicatedJob } from '../spec/spec.js';

const ANNOTATION = 'jobset.headway.dev/pod-settings';
const VERSION = 'v1:';
const JOBSET_LABELS = new Set<string>(Object.values(JobSetLabel));
const SYSTEM_KEY =
  /^((alpha\.)?jobset\.sigs\.k8s\.io\/|batch\.kubernetes\.io\/|(controller-uid|job-name)$)/;

interface PodSetting<Value = unknown> {
  readonly key: string;
  readonly value: Value;
  readonly fingerprint: string;
}

function entry<Value>(key: string, value: Value, ...identity: unknown[]): PodSetting<Value> {
  const hash = createHash('sha1').update(JSON.stringify([key, ...identity]));
  return { key, value, fingerprint: hash.digest('base64url').slice(0, 10) };
}

function tolerationEntry(toleration: Toleration) {
  const { key = '', operator = '', value = '', effect = '', tolerationSeconds } = toleration;
  return entry(key, toleration, 'toleration', operator, value, effect, tolerationSeconds);
}

function settingsOf({ metadata, spec }: PodTemplateSpec, skipped = new Set<string>()) {
  const entries = (part: string, map: Labels = {}) =>
    Object.entries(map)
      .filter(([key]) => !skipped.has(key))
      .map(([key, value]) => entry(key, value, part, value));
  return {
    labels: entries('label', metadata?.labels),
    annotations: entries('annotation', metadata?.annotations),
    nodeSelector: entries('nodeSelector', spec?.nodeSelector),
    tolerations: spec?.tolerations?.map(tolerationEntry) ?? [],
    schedulingGates: spec?.schedulingGates?.map((gate) => entry(gate.name, gate, 'gate')) ?? [],
  };
}

const wantedBy = ({ template }: DefaultedReplicatedJob) =>
  settingsOf(template.spec.template, JOBSET_LABELS);

export function podSettingsAnnotation(replicated: DefaultedReplicatedJob): Labels {
  const entries = Object.values<PodSetting[]>(wantedBy(replicated)).flat();
  const fingerprints = entries.map(({ fingerprint }) => fingerprint);
  return { [ANNOTATION]: VERSION + fingerprints.sort().join() };
}

/**
 * Whether a Job was created with other Pod settings than these. False for another controller's Job,
 * which has no fingerprints.
 */
export function hasOtherSettings(job: Job, wanted: Labels): boolean {
  const given = job.metadata.annotations?.[ANNOTATION];
  return given?.startsWith(VERSION) === true && given !== wanted[ANNOTATION];
}

function cameFromJobSet(job: Job): (entry: PodSetting) => boolean {
  const given = job.metadata.annotations?.[ANNOTATION];
  if (given?.startsWith(VERSION)) {
    const fingerprints = new Set(given.slice(VERSION.length).split(','));
    return ({ fingerprint }) => fingerprints.has(fingerprint);
  }
  const selected = job.spec.selector?.matchLabels ?? {};
  return ({ key }) => !SYSTEM_KEY.test(key) && !Object.hasOwn(selected, key);
}

export function replacePodSettings(job: Draft<Job>, replicated: DefaultedReplicatedJob): void {
  const isOurs = cameFromJobSet(job);
  const { template } = job.spec;
  const has = settingsOf(template);
  const wanted = wantedBy(replicated);

  function replaced<Value>(before: PodSetting<Value>[], after: PodSetting<Value>[]) {
    const had = new Set(before.map(({ fingerprint }) => fingerprint));
    const wants = new Set(after.map(({ fingerprint }) => fingerprint));
    const entries = [
      ...before.filter((old) => !isOurs(old) || wants.has(old.fingerprint)),
      ...after.filter(({ fingerprint }) => !had.has(fingerprint)),
    ];
    return entries.length > 0 ? entries : undefined;
  }
  const list = <Value>(entries?: PodSetting<Value>[]) => entries?.map(({ value }) => value);
  const map = (entries?: PodSetting<string>[]) =>
    entries && Object.fromEntries(entries.map(({ key, value }) => [key, value]));

  job.metadata.annotations = { ...job.metadata.annotations, ...podSettingsAnnotation(replicated) };
  template.metadata = {
    ...template.metadata,
    labels: map(replaced(has.labels, wanted.labels)),
    annotations: map(replaced(has.annotations, wanted.annotations)),
  };
  Object.assign(template.spec ?? {}, {
    nodeSelector: map(replaced(has.nodeSelector, wanted.nodeSelector)),
    tolerations: list(replaced(has.tolerations, wanted.tolerations)),
    schedulingGates: list(replaced(has.schedulingGates, wanted.schedulingGates)),
  });
}
