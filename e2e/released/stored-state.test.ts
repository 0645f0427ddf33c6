// format-1 has what the operators of 56b5212 stored on a real API server, and the files that they ran with.
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { beforeAll, expect, test } from '@jest/globals';
import { keyOf, publishedWaits } from '@headway-k8s/core';
import {
  decideOffline,
  definitionOf,
  instanceOf,
  leaderMetadataOf,
  LEASE_LABEL,
  ReadCache,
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

function decide(operator, object, now = STORED_AT) {
  const { controllers, uses } = instances[operator];
  const all = viewOf(STORED);
  const snapshot = new ReadCache(
    async ({ kind, name, query }) => ({
      found: name ? [all.get(kind, name) ?? []].flat() : all.list(kind, query),
    }),
    () => undefined,
  );
  return decideOffline(
    { snapshot, uses, now },
    controllers.find(({ kind }) => kind.kind === object.kind),
    object,
  );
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
  async (operator, _kind, _key, object) => {
    const { outcome, writes } = await decide(operator, object);
    expect(writes).toEqual([]);
    const stored = publishedWaits(object).find((wait) => wait.operator === operator);
    const shown = outcome.state === 'waiting' && !outcome.quiet ? outcome.reason : undefined;
    expect(shown).toBe(stored?.reason);
  },
);

test("a stall's clock runs on from the stored record, and its action is taken on time", async () => {
  const job = named('JobSet', 'stalled');
  const { due } = stallRecordOf(job).stall;
  expect((await decide('jobset', job, due.at - 1000)).writes).toEqual([]);
  const [{ patch }] = (await decide('jobset', job, due.at)).writes;
  expect(JSON.parse(patch.metadata.annotations['stall.headway.dev/record'])).toMatchObject({
    retries: 1,
    action: { take: 'Retry', reason: 'ImagePullFailed' },
  });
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
