import { viewOf } from '@headway-k8s/core/internal';
import { frameworkOf, settingsWith } from '../jobs.fixture.js';
import { TRAINING_RECORD } from '@headway-k8s/jobs';
import { recordOf } from '../replicas/record.js';
import { trainingController } from './controller.js';

const START = Date.parse('2030-01-01T00:00:00Z');
const NODE = { kind: 'Node', metadata: { name: 'n' } };
export const at = (seconds) => new Date(START + seconds * 1000).toISOString();

/** `ends` is an exit code and the second at which it came. */
export function pod(
  object,
  suffix,
  { ends, uid = suffix, deleting, restartCount = 0, status, made = 0 } = {},
) {
  const { container: name = 'main' } = frameworkOf(object.kind);
  const state = ends
    ? { terminated: { exitCode: ends[0], finishedAt: at(ends[1]) } }
    : { running: {} };
  const phase = ends ? (ends[0] ? 'Failed' : 'Succeeded') : 'Running';
  const ownerReferences = [{ uid: 'job-uid', controller: true }];
  return {
    kind: 'Pod',
    metadata: {
      name: `j-${suffix}`,
      namespace: 'ns',
      labels: { 'training.kubeflow.org/job-name': 'j' },
      uid,
      ownerReferences,
      creationTimestamp: at(made),
      ...(deleting && { deletionTimestamp: at(deleting), deletionGracePeriodSeconds: 0 }),
    },
    spec: { nodeName: 'n', restartPolicy: 'Never', containers: [{ name }] },
    status: { phase, containerStatuses: [{ name, state, restartCount, ready: !ends }], ...status },
  };
}

export function decide(object, pods, seconds = 100, flags = {}) {
  const view = viewOf([NODE, ...pods], { now: START + seconds * 1000 });
  const decision = trainingController(frameworkOf(object.kind), settingsWith(flags)).decide(
    object,
    view,
  );
  return {
    ...decision,
    writes: [...(decision.writes ?? [])],
    state: decision.status?.conditions.at(-1),
  };
}

export const started = (object) => ({ ...object, status: { startTime: at(0) } });

export const withRecord = (object, record) => ({
  ...object,
  metadata: {
    ...object.metadata,
    annotations: { [TRAINING_RECORD]: JSON.stringify({ ...recordOf(object), ...record }) },
  },
});

/** The job once a decision's status and record are stored. */
export function stored(object, { status, writes }) {
  const { patch } =
    writes.find(({ verb, kind }) => verb === 'patch' && kind.kind === object.kind) ?? {};
  return { ...object, status, metadata: { ...object.metadata, ...patch?.metadata } };
}

export const podWrites = ({ writes }) =>
  writes
    .filter(({ kind }) => kind.kind === 'Pod')
    .map(({ verb, manifest, target }) => `${verb} ${(manifest ?? target).metadata.name}`);
