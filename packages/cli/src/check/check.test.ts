import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { Readable } from 'node:stream';
import { fileURLToPath } from 'node:url';
import { afterAll, describe, expect, test } from '@jest/globals';
import { QueueLabel } from '@headway-k8s/api';
import { apiVersionOf, draftOf } from '@headway-k8s/core';
import fc from 'fast-check';
import { OPERATOR_NAMES } from '@headway-k8s/inspect';
import { parse, stringify } from 'yaml';
import { embeddedSchema } from './built-in-types.js';
import { holds } from './cel.js';
import { check } from './check.js';
import { OUR_KINDS } from './our-kinds.js';
import { CheckContext } from './context.js';
import { meetsConditions } from './webhooks.js';

const scratch = mkdtempSync(join(tmpdir(), 'headway-check-'));
afterAll(() => rmSync(scratch, { recursive: true }));

async function run(input, options = {}, paths = ['-']) {
  let text = '';
  const out = { write: (chunk) => (text += chunk) };
  const code = await check(paths, options, out, Readable.from([Buffer.from(input)]));
  return { code, text };
}

const reportOn = async (input, options = {}, paths = ['-']) =>
  JSON.parse((await run(input, { output: 'json', ...options }, paths)).text);

const linesFor = async (input, options = {}) =>
  (await reportOn(input, options)).findings.map(
    ({ line, column, level, field, message }) =>
      `${line}:${column} ${level} ${field.split('.').at(-1)}: ${message}`,
  );

const JOBSET = `apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
metadata:
  name: train
  labels:
    team: vision
spec:
  successPolicy:
    operator: All
  replicatedJobs:
    - name: workers
      replicas: 2
      template:
        spec:
          template:
            spec:
              containers:
                - name: main
                  image: trainer
                  env:
                    - name: EPOCHS
                      value: '3'
                  resources:
                    limits:
                      cpu: 0.5
                      nvidia.com/gpu: 1
`;

const pod = { spec: { containers: [{ name: 'pytorch', image: 'a' }] } };
const object = (apiVersion, kind, spec, metadata = {}) =>
  stringify({ apiVersion, kind, metadata: { name: 'a', ...metadata }, spec });
const ray = (kind, spec, metadata) => object('ray.io/v1', kind, spec, metadata);
const headGroupSpec = { template: pod };
const rayJob = { entrypoint: 'true', rayClusterSpec: { headGroupSpec } };
const queued = { labels: { [QueueLabel.queueName]: 'main' } };

describe('a mistake is found where it is written', () => {
  // prettier-ignore
  test.each([
    ['replicas: 2', 'replcias: 2', '12:7 error replcias: is not a known field; did you mean replicas?'],
    ['replicas: 2', "replicas: '2'", '12:7 error replicas: must be a whole number, not "2"; take off the quotes'],
    ['replicas: 2', 'replicas: 4000000000', '12:7 error replicas: must be <= 2147483647'],
    ['replicas: 2', 'replicas: -1', '12:7 error replicas: must not be negative'],
    ['replicas: 2', 'suspend: true', '12:7 error suspend: is not a known field; it belongs one level up'],
    ['replicas: 2', 'constructor: 1', '12:7 error constructor: is not a known field'],
    ['operator: All', 'operator: all', '9:5 error operator: must be one of All, Any, not "all"; did you mean All?'],
    ['operator: All', 'opreator: All', '9:5 error opreator: is not a known field; did you mean operator?'],
    ['operator: All', 'targetReplicatedJobs: []', '8:3 error operator: is required'],
    ['name: train', 'name: Train', '4:3 error name: must be at most 253 lower-case'],
    ['name: train', 'name: 2030', '4:3 error name: must be text, not 2030; put it in quotes'],
    ['name: train', 'namespace: a', '3:1 error name: is required'],
    ['name: train', `generateName: ${'a'.repeat(55)}`, '11:7 error name: gives the Job name'],
    ['team: vision', 'team: yes', '6:5 error team: must be text, not true; put it in quotes'],
    ['team: vision', 'team: a b', '6:5 error labels[team]: must be at most 63'],
    ['team: vision', `${QueueLabel.queueName}: Main`, '6:5 error io/queue-name]: must be the name of a LocalQueue'],
    ['team: vision', `${QueueLabel.queueName}:`, '6:5 error io/queue-name]: must be the name of a LocalQueue'],
    ["value: '3'", 'value: 3', '22:23 error value: must be text, not 3; put it in quotes'],
    ['cpu: 0.5', 'cpu: 2 cores', '25:23 error cpu: must be a quantity, such as 2, 500m or 4Gi, not "2 cores"'],
    ['gpu: 1', 'gpu: one', '26:23 error com/gpu]: must be a quantity'],
    ['containers:', 'contianers:', '17:15 error contianers: is not a known field; did you mean containers?'],
    ['image: trainer', 'imagePullPolicy: always', '19:19 error imagePullPolicy: must be one of Always,'],
    ['image: trainer', 'requests: {}', '19:19 error requests: is not a known field; it belongs under resources'],
    ['image: trainer', 'fromTheFuture: 1', '19:19 warning fromTheFuture: is not a field of Container in Kubernetes 1.34'],
    ['v1alpha2', 'v1', '1:1 error apiVersion: must be jobset.x-k8s.io/v1alpha2 for a JobSet'],
    ['jobset.x-k8s.io', 'jobset.k8s.io', '1:1 error apiVersion: must be jobset.x-k8s.io/v1alpha2'],
    ['kind: JobSet', 'kind: Jobset', '2:1 error kind: is not a kind of jobset.x-k8s.io; did you mean JobSet?'],
    ['kind: JobSet', 'kind: ＪｏｂＳｅｔ', '2:1 error kind: is not a kind of jobset.x-k8s.io; did you mean JobSet?'],
    ['labels:', 'remarks:', '5:3 error remarks: is not a known field'],
    ['apiVersion', '```yaml\napiVersion', '1:1 error : a Markdown fence (```) is not YAML'],
    ['kind: JobSet', 'sort: JobSet', '1:1 error kind: is missing'],
    ['    team', '\tteam', '6:1 error : Tabs are not allowed'],
    ['team: vision', 'team: a\n    team: b', '7:5 error : Map keys must be unique'],
  ])('%j as %j', async (was, is, line) => {
    expect(await linesFor(JOBSET.replace(was, is))).toEqual([expect.stringContaining(line)]);
  });

  const second =
    '    - name: NAME\n      template: {spec: {template: {spec: {containers: [{name: a}]}}}}\n';
  // prettier-ignore
  test.each([
    ['a twin in a keyed list', JOBSET + second.replace('NAME', 'workers'), '27:7 error name: is the same as in spec.replicatedJobs[0]'],
    ['a CEL rule', `${JOBSET + second.replace('NAME', 'b')}      dependsOn: [{name: workers, status: Ready}]\n  startupPolicy: {startupPolicyOrder: InOrder}`, '7:1 error spec: dependsOn cannot be combined'],
    ["Ray's rules, though its webhooks are off", ray('RayCluster', { headGroupSpec, tlsOptions: {} }), 'error tlsOptions: is not supported'],
    ['a kind with no webhook', ray('RayCronJob', { schedule: 'daily', jobTemplate: rayJob }), '6:3 error schedule: '],
    ["Training's rules", object('kubeflow.org/v1', 'PyTorchJob', { pytorchReplicaSpecs: { Boss: { template: pod } } }), '7:5 error Boss: is not a replica type'],
    ['a feature that the queue refuses', ray('RayCluster', { headGroupSpec, managedBy: 'kueue.x-k8s.io/multikueue' }, queued), 'error managedBy: MultiKueue is not supported'],
    ['a Pod of a group with no size', object('v1', 'Pod', pod.spec, { labels: { ...queued.labels, 'kueue.x-k8s.io/pod-group-name': 'a' } }), 'pod-group-total-count]: must be a whole number'],
    ['a queued Job', object('batch/v1', 'Job', { template: pod, paralelism: 2 }, queued), 'did you mean parallelism?'],
    ['an earlier version', object('kueue.x-k8s.io/v1beta1', 'ClusterQueue', { cohortName: 'a' }), '6:3 error cohortName: is not a known field'],
    ['an earlier version, once converted', object('kueue.x-k8s.io/v1beta1', 'AdmissionCheck', { controllerName: 'kueue.x-k8s.io/multikueue' }), '6:3 error controllerName: '],
    ["the stall policy's annotations", ray('RayJob', rayJob, { annotations: { 'headway.dev/stall-timeout': 'soon' } }), '6:5 warning dev/stall-timeout]: headway.dev/stall-timeout: "soon" must be a duration'],
    ['a stall annotation that is a label', ray('RayJob', rayJob, { labels: { 'headway.dev/stall-action': 'Fail' } }), '6:5 warning dev/stall-action]: headway.dev/stall-action: "Fail" is a label'],
    ['a progress-timeout with no log to read', ray('RayCluster', { headGroupSpec }, { annotations: { 'headway.dev/progress-timeout': '5m' } }), '"5m" is not used, as Ray'],
    ['a stall annotation on a template', JOBSET.replace('        spec:', '        metadata: { annotations: { headway.dev/stall-action: Fail } }\n        spec:'), '14:36 warning dev/stall-action]: is not read from a template'],
    ['an item of a List', `kind: List\nitems:\n- ${JOBSET.replace('replicas', 'replica').replaceAll('\n', '\n  ')}`, '14:9 error replica: '],
    ['JSON', JSON.stringify({ ...parse(JOBSET), spce: {} }, null, 1), 'error spce: is not a known field; did you mean spec?'],
    ['UTF-16', Buffer.from(`\ufeff${JOBSET}`, 'utf16le'), '1:1 error : the file is not UTF-8 text'],
    ['an empty file', '# nothing\n', '1:1 error : the file holds no Kubernetes object'],
  ])('%s', async (_name, text, line) => {
    expect(await linesFor(text)).toEqual([expect.stringContaining(line)]);
  });

  test('in every document, whatever is wrong with the others', async () => {
    const many = Array.from({ length: 12 }, (_, index) => `  odd${index}: 1\n`).join('');
    const { findings } = await reportOn(`a: [\n---\n${JOBSET}${many}---\nwords`);
    expect(findings.map(({ line }) => line)).toEqual([
      2,
      ...Array.from({ length: 12 }, (_, i) => 29 + i),
      42,
    ]);
  });
});

test.each([
  ['as it is', JOBSET],
  ['with CRLF and a BOM', `\ufeff${JOBSET.replaceAll('\n', '\r\n')}`],
  ['with nulls', `${JOBSET}  network:\n  suspend: null\n`],
  [
    'as kubectl prints it',
    `${JOBSET.replace('name: train', 'name: train\n  uid: a\n  creationTimestamp: null')}status: {any: thing}`,
  ],
  ['with generateName', JOBSET.replace('name: train', 'generateName: train-')],
])('a sound manifest passes %s', async (_name, text) => {
  expect(await run(text)).toEqual({
    code: 0,
    text: 'Checked 1 object in 1 file, offline: no errors.\n',
  });
});

test('the examples are sound', async () => {
  const examples = fileURLToPath(new URL('../../../../examples', import.meta.url));
  const { findings, checked } = await reportOn('', {}, [examples]);
  expect(findings).toEqual([]);
  expect(checked).toBeGreaterThan(10);
});

test('kinds that are not ours are passed over and counted', async () => {
  const others = [
    object('batch/v1', 'Job', { nonsense: 1 }),
    object('v1', 'ConfigMap'),
    object('v1', 'ConfigMap'),
    object('scheduling.k8s.io/v1alpha1', 'Workload', {}),
    ray('RayFleet', {}),
    'apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\n',
  ];
  const { state, checked, passedOver } = await reportOn([JOBSET, ...others].join('---\n'));
  expect([state, checked]).toEqual(['ok', 1]);
  expect(passedOver).toEqual({
    Job: 1,
    ConfigMap: 2,
    Workload: 1,
    RayFleet: 1,
    Kustomization: 1,
  });
});

test('a folder is read with its subfolders, less what is no manifest', async () => {
  const files = {
    'b/c.yml': JOBSET.replace('replicas', 'replica'),
    'a.yaml': JOBSET,
    'values.yaml': 'replicas: 3',
    'README.md': '[',
    '.git/x.yaml': '[',
    'node_modules/x.json': '[',
  };
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(scratch, name)), { recursive: true });
    writeFileSync(join(scratch, name), text);
  }
  expect(await reportOn('', {}, [scratch, join(scratch, 'a.yaml')])).toMatchObject({
    files: 3,
    checked: 2,
    otherFiles: [join(scratch, 'values.yaml')],
    findings: [
      { file: join(scratch, 'b/c.yml'), line: 12, object: { kind: 'JobSet', name: 'train' } },
    ],
  });
  expect((await run('', {}, [join(scratch, 'values.yaml')])).code).toBe(3);
  await expect(run('', {}, [join(scratch, 'absent')])).rejects.toThrow(/cannot read .*absent/);
});

test('a warning fails only with --strict', async () => {
  const text = JOBSET.replace('image', 'fromTheFuture');
  expect([(await run(text)).code, (await run(text, { strict: true })).code]).toEqual([0, 3]);
});

test('a gate is assumed when it is given, and one that no operator takes is refused', async () => {
  const text = `${JOBSET}  failurePolicy: {rules: [{action: RestartJob}]}`;
  expect((await run(text)).text).toMatch(/27:\d+: error: .*action: .*RestartJob/);
  expect((await run(text, { featureGates: { RestartJob: true } })).code).toBe(0);
  await expect(run(text, { featureGates: { Restart: true } })).rejects.toThrow(
    'takes Restart=true',
  );
});

test.each([undefined, 'json', 'yaml'])(
  'text from a file cannot drive a terminal (-o %s)',
  async (output) => {
    const evil = '\u001b]0;title\u0007\u009b2J\u202e\nforged';
    const text = [object('x/v1', evil), ray('RayJob', { [evil]: 1 }, { name: evil })].join('---\n');
    const printed = (await run(text, { output })).text;
    expect(printed).toContain('forged');
    expect(printed).not.toMatch(/[^\P{Cc}\n]|\u202e|^forged/mu);
  },
);

test('no value in any field makes it throw, or a rule fail', async () => {
  const sound = [
    JOBSET.replace('team', QueueLabel.queueName),
    ray('RayJob', rayJob),
    object('batch/v1', 'Job', { template: pod }, queued),
  ].map((text) => parse(text));
  const placesIn = (value) =>
    typeof value === 'object'
      ? Object.keys(value).flatMap((key) => [[value, key], ...placesIn(value[key])])
      : [];
  const odd = fc.constantFrom(null, 1, 1.5, true, '', 'a', [], [null], [[]], {}, { a: null });
  const property = fc.asyncProperty(
    fc.constantFrom(...sound),
    fc.nat(),
    odd,
    async (one, pick, value) => {
      const draft = draftOf(one);
      const places = placesIn(draft);
      const [parent, key] = places[pick % places.length];
      parent[key] = value;
      const { findings } = await reportOn(JSON.stringify(draft));
      expect(findings.filter(({ level }) => level === 'unknown')).toEqual([]);
    },
  );
  await fc.assert(property, { seed: 7, numRuns: 150 });
});

describe('nothing that the CRDs or webhooks declare is beyond it', () => {
  const isLeaf = (schema) => schema.builtIn || schema['x-kubernetes-preserve-unknown-fields'];
  const nodesIn = (schema, field = '') => [
    { schema, field },
    ...Object.entries(isLeaf(schema) ? {} : (schema.properties ?? {})).flatMap(([name, child]) =>
      nodesIn(child, `${field}.${name}`),
    ),
    ...(schema.items ? nodesIn(schema.items, `${field}[0]`) : []),
    ...(schema.additionalProperties ? nodesIn(schema.additionalProperties, `${field}.key`) : []),
  ];
  const nodes = OUR_KINDS.flatMap(({ schema }) => nodesIn(schema));

  test('each opaque field has a type', () => {
    // These hold upstream's own types, not Kubernetes', and the operators read next to nothing of them.
    const upstreams =
      /topologyRequest|preemptionGates|scaleGate|labelRefs|idleTermination|activePassive|gatewayRef|jobTemplate\.spec$/;
    const opaque = nodes
      .filter(({ schema }) => schema['x-kubernetes-preserve-unknown-fields'])
      .filter(({ field }) => !upstreams.test(field));
    expect(opaque.length).toBeGreaterThan(20);
    expect(
      opaque.filter(({ schema }) => !embeddedSchema(schema)?.builtIn).map(({ field }) => field),
    ).toEqual([]);
  });

  test('each keyword is one that it applies', () => {
    const applied =
      /^(type|description|properties|additionalProperties|items|required|default|enum|format|pattern|anyOf|builtIn|x-headway-embeds|(min|max)\w+|x-kubernetes-(int-or-string|preserve-unknown-fields|list-map-keys|list-type|map-type|validations))$/;
    const keywords = new Set(nodes.flatMap(({ schema }) => Object.keys(schema)));
    expect([...keywords].filter((keyword) => !applied.test(keyword))).toEqual([]);
    expect(nodes.filter(({ schema }) => schema['x-kubernetes-list-type'] === 'set')).toEqual([]);
  });

  test('each CEL rule for a new object can be evaluated', () => {
    const verdicts = nodes.flatMap(({ schema }) =>
      (schema['x-kubernetes-validations'] ?? [])
        .filter(({ rule }) => !rule.includes('oldSelf'))
        .map(({ rule }) => [rule, holds(rule, { self: schema.type === 'string' ? '' : {} })]),
    );
    expect(verdicts.length).toBeGreaterThan(4);
    expect(verdicts.filter(([, verdict]) => verdict === undefined)).toEqual([]);
  });

  test.each(OPERATOR_NAMES)(
    "each of the %s webhooks' conditions can be evaluated",
    async (name) => {
      const { admission } = await new CheckContext({}).partsOf(name, 'default');
      const onCreate = admission.filter(({ operations }) => operations.includes('CREATE'));
      const metadata = {
        ...queued,
        annotations: {},
        ownerReferences: [{ kind: 'Job', apiVersion: 'batch/v1' }],
      };
      const beyond = onCreate.filter((rule) =>
        meetsConditions(rule, { apiVersion: apiVersionOf(rule.kind), metadata, spec: {} }).includes(
          undefined,
        ),
      );
      expect(onCreate.length).toBeGreaterThan(1);
      expect(beyond.map((rule) => rule.name)).toEqual([]);
    },
  );
});
