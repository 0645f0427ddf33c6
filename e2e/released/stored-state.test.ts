// format-1 has what the operators of 56b5212 stored on a real API server, and the files that they ran with.
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { beforeAll, expect, test } from '@jest/globals';
import { keyOf, patchStatus, publishedWaits } from '@headway-k8s/core';
import {
  definitionOf,
  instanceOf,
  leaderMetadataOf,
  LEASE_LABEL,
  readSettings,
  stallRecordOf,
  viewOf,
} from '@headway-k8s/core/internal';
import { jobSetOperator } from '@headway-k8s/jobset-operator';
import { queueOperator } from '@headway-k8s/queue-operator';
import { rayOperator } from '@headway-k8s/ray-operator';
import { trainingOperator } from '@headway-k8s/training-operator';

const pathOf = (name) => fileURLToPath(new URL(`format-1/${name}`, import.meta.url));
const STORED = readFileSync(pathOf('objects.jsonl'), 'utf8')
  .trim()
  .split('\n')
  .map((line) => JSON.parse(line));
const named = (kind, name) => STORED.find((one) => one.kind === kind && one.metadata.name === name);
const LEASES = STORED.filter(({ kind }) => kind === 'Lease');
const STORED_AT = Math.max(...LEASES.map(({ spec }) => Date.parse(spec.renewTime)));

const OPERATORS = {
  jobset: [jobSetOperator],
  training: [trainingOperator],
  ray: [rayOperator, `--config=${pathOf('ray-config.yaml')}`],
  queue: [queueOperator, `--config=${pathOf('queue-config.yaml')}`],
};
const instances = {};

beforeAll(async () => {
  for (const [name, [operator, ...flags]] of Object.entries(OPERATORS)) {
    const definition = definitionOf(operator);
    const argv = [`--stall-policy=${pathOf('stall-policy.yaml')}`, ...flags];
    instances[name] = instanceOf(
      definition,
      await readSettings(definition, argv),
      'headway-system',
    );
  }
});

/** The decision of a leader that has just started, with only the writes that would change something. */
function decide(operator, object, { now = STORED_AT, objects = STORED } = {}) {
  const { controllers, uses } = instances[operator];
  const poll = (_question, source) => source.recall(object);
  const view = viewOf(objects, { uses, now, poll, watchedSince: STORED_AT });
  const controller = controllers.find(({ kind }) => kind.kind === object.kind);
  const { outcome, status = {}, writes = [] } = controller.decide(object, view, () => []);
  const all = [patchStatus(controller.kind, object, status), ...writes];
  return { outcome, writes: all.filter(({ verb, patch }) => verb !== 'patch' || patch) };
}

const KINDS = {
  jobset: ['JobSet'],
  training: ['PyTorchJob', 'TFJob'],
  ray: ['RayJob', 'RayCluster'],
  queue: [
    'Job',
    'JobSet',
    'PyTorchJob',
    'RayJob',
    'RayCluster',
    'Workload',
    'LocalQueue',
    'ClusterQueue',
    'ResourceFlavor',
  ],
};
const CASES = Object.entries(KINDS).flatMap(([operator, kinds]) =>
  STORED.filter(({ kind }) => kinds.includes(kind)).map((object) => [
    operator,
    object.kind,
    keyOf(object.metadata),
    object,
  ]),
);

test.each(CASES)(
  'the %s operator has nothing to change in the stored %s %s',
  (operator, _kind, _key, object) => {
    const { outcome, writes } = decide(operator, object);
    expect(writes).toEqual([]);
    const stored = publishedWaits(object).find((wait) => wait.operator === operator);
    const shown = outcome.state === 'waiting' && !outcome.quiet ? outcome.reason : undefined;
    expect(shown).toBe(stored?.reason);
  },
);

test("a stall's clock runs on from the stored record, and its action is taken on time", () => {
  const job = named('JobSet', 'stalled');
  const { due } = stallRecordOf(job).stall;
  expect(decide('jobset', job, { now: due.at - 1000 }).writes).toEqual([]);
  const [{ patch }] = decide('jobset', job, { now: due.at }).writes;
  expect(JSON.parse(patch.metadata.annotations['stall.headway.dev/record'])).toMatchObject({
    retries: 1,
    action: { take: 'Retry', reason: 'ImagePullFailed' },
  });
});

test('a job that is stopped loses just what its stored record says that the queue added', () => {
  const { spec, ...job } = named('Job', 'running');
  const stopped = { ...job, spec: { ...spec, suspend: true }, status: {} };
  const objects = STORED.filter(({ kind }) => kind !== 'Pod').map((one) =>
    one.kind === 'Workload' ? { ...one, status: {} } : one,
  );
  const [{ patch }] = decide('queue', stopped, { objects }).writes;
  expect(patch.spec.template.spec).toEqual({ nodeSelector: null, tolerations: null });
});

test('a job that the policy suspended keeps its cause', () => {
  expect(stallRecordOf(named('TFJob', 'suspended'))).toMatchObject({
    action: { take: 'Suspend', reason: 'ImagePullFailed' },
    evidence: { pod: 'suspended-worker-0' },
  });
});

test.each(Object.keys(OPERATORS))(
  "the settings on the %s operator's Lease give the same controllers",
  (name) => {
    const lease = LEASES.find(({ metadata }) => metadata.labels[LEASE_LABEL] === name);
    const { controllers } = definitionOf(OPERATORS[name][0]).build(
      leaderMetadataOf(lease).settings,
    );
    const kindsOf = (all) => all.map(({ kind }) => kind.kind);
    expect(kindsOf(controllers)).toEqual(kindsOf(instances[name].controllers));
  },
);
