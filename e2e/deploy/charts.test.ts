// What can be told of the charts without a cluster.
import { mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from '@jest/globals';
import { crds } from '@headway-k8s/api';
import { definitionOf, installationOf } from '@headway-k8s/core/internal';
import { chartOf, generatedPages, manifestsOf, PACKAGINGS } from '@headway-k8s/deploy';
import fc from 'fast-check';
import { parse } from 'yaml';
import { describeWith } from '../harness/tools.js';
import { chartPath, NAMESPACE, objectsIn, run, template } from './helm.js';
import { ROOT } from './image.js';

const scratch = mkdtempSync(join(tmpdir(), 'headway-charts-'));
afterAll(() => rmSync(scratch, { recursive: true }));

function filesIn(folder) {
  const paths = readdirSync(folder, { recursive: true });
  return Object.fromEntries(
    paths
      .filter((path) => statSync(join(folder, path)).isFile())
      .map((path) => [path, readFileSync(join(folder, path), 'utf8')]),
  );
}

describe('generated files are current; if not, run `npm run generate`', () => {
  test.each(PACKAGINGS)('the chart of $name', async (packaging) => {
    expect(filesIn(chartPath(packaging.name))).toEqual(await chartOf(packaging, ROOT));
  });

  test("the docs' tables of rights and reasons, and Argo CD's rules", async () => {
    for (const [path, text] of Object.entries(await generatedPages(ROOT)))
      expect([path, readFileSync(join(ROOT, path), 'utf8')]).toEqual([path, text]);
  });
});

const KINDS = ['pytorchjob', 'tfjob', 'mpijob', 'xgboostjob', 'jaxjob', 'paddlejob', 'mxjob'];
const FRAMEWORKS = [
  'trainer.kubeflow.org/trainjob',
  'batch/job',
  'jobset.x-k8s.io/jobset',
  'ray.io/rayjob',
  'ray.io/raycluster',
];
const sweep = {
  apiVersion: 'example.com/v1',
  kind: 'Sweep',
  plural: 'sweeps',
  suspend: 'spec.paused',
  podSets: [{ name: 'main', template: 'spec.pod' }],
  succeeded: { condition: 'Done' },
};
const switches = (names) =>
  fc.record(Object.fromEntries(names.map((name) => [name, fc.boolean()])));
const some = (items) => fc.subarray(items, { minLength: 1 });

/** Every value that an operator's rights depend on. */
const OWN_VALUES = {
  jobset: { featureGates: switches(['RestartJob', 'ElasticJobSet']) },
  training: {
    flags: fc.record({
      'enable-scheme': some([...KINDS, 'trainjob']),
      'gang-scheduler-name': fc.constantFrom('', 'Volcano', 'koord-scheduler'),
    }),
  },
  queue: {
    config: fc.record({
      integrations: fc.record({
        frameworks: some([...FRAMEWORKS, ...KINDS.map((kind) => `kubeflow.org/${kind}`)]),
        externalFrameworks: fc.subarray(['Trial.v1.example.com']),
      }),
      manageJobsWithoutQueueName: fc.boolean(),
      headway: fc.record({ version: fc.constant('v1'), jobKinds: fc.subarray([sweep]) }),
    }),
  },
  ray: {
    flags: fc
      .tuple(
        // All its switches, so that one which comes to change its rights is noticed.
        switches(
          definitionOf(PACKAGINGS.find(({ name }) => name === 'ray').operator)
            .flags.filter(
              ({ name, takes }) => takes === 'true|false' && !/webhooks|batch/.test(name),
            )
            .map(({ name }) => name),
        ),
        fc.constantFrom('', 'volcano', 'scheduler-plugins', 'yunikorn', 'kai-scheduler'),
      )
      .map(([flags, scheduler]) => ({ ...flags, 'batch-scheduler': scheduler })),
    featureGates: switches([
      ...['RayCronJob', 'RayClusterNetworkPolicy', 'GCSFaultToleranceEmbeddedStorage'],
      ...['RayJobDeletionPolicy', 'RayMultiHostIndexing', 'SidecarSubmitterRestart'],
      'RayServiceIncrementalUpgrade',
    ]),
  },
};

const STALL_FLAGS = fc.record({
  'read-pod-logs': fc.boolean(),
  'force-delete-after': fc.constantFrom('', '10m'),
});

const valuesOf = ({ name, webhooks }) =>
  fc.record({
    watchNamespace: fc.constantFrom('', 'team', NAMESPACE),
    observeOnly: fc.constantFrom(false, false, true),
    leaseNamespace: fc.constantFrom('', 'upstream', 'team'),
    webhooks: fc.record({
      enabled: webhooks === 'required' ? fc.constant(true) : fc.boolean(),
      certificateSecret: fc.constantFrom('', 'issued'),
    }),
    metrics: switches(['enabled', 'secure']),
    ...OWN_VALUES[name],
    flags: fc
      .tuple(OWN_VALUES[name].flags ?? fc.constant({}), STALL_FLAGS)
      .map(([own, stalls]) => ({ ...own, ...stalls })),
  });

/** One line for each thing that the ServiceAccount may do. */
function rightsIn(objects, account) {
  const rights = objects
    .filter(({ subjects }) => subjects?.some(({ name }) => name === account))
    .flatMap(({ metadata: { namespace }, roleRef }) => {
      const { rules } = objects.find(
        ({ kind, metadata }) =>
          kind === roleRef.kind &&
          metadata.name === roleRef.name &&
          metadata.namespace === namespace,
      );
      return rules.flatMap(({ apiGroups: [group], resources, resourceNames = ['*'], verbs }) =>
        resources.flatMap((resource) =>
          resourceNames.flatMap((name) =>
            verbs.map((verb) => `${verb} ${resource}.${group} ${name} in ${namespace ?? 'all'}`),
          ),
        ),
      );
    });
  return [...new Set(rights)].sort();
}

describeWith('helm', 'the charts', (helm) => {
  const render = async (name, values = {}) =>
    objectsIn(await template(helm, name, { crds: { install: false }, ...values }));
  const podOf = (objects) => objects.find(({ kind }) => kind === 'Deployment').spec.template.spec;
  const grantedBy = (objects) => rightsIn(objects, podOf(objects).serviceAccountName);

  /** What the operator itself declares, when started as the chart starts it. */
  async function declaredBy(operator, objects) {
    const folder = mkdtempSync(join(scratch, 'settings-'));
    const files = objects.find(({ kind }) => kind === 'ConfigMap')?.data ?? {};
    for (const [file, text] of Object.entries(files)) writeFileSync(join(folder, file), text);
    const args = podOf(objects).containers[0].args.map((arg) =>
      arg.replace('/etc/headway/settings', folder),
    );
    const { access, serviceAccount } = await installationOf(
      operator,
      [...args, `--own-namespace=${NAMESPACE}`],
      'https://localhost',
    );
    return rightsIn(
      access.map(({ kind, manifest }) => ({ kind: kind.kind, ...manifest })),
      serviceAccount.name,
    );
  }

  describe.each(PACKAGINGS)('of $name', (packaging) => {
    const { name, operator } = packaging;

    test('grants just what the operator declares, whatever its values', async () => {
      for (const values of [{}, ...fc.sample(valuesOf(packaging), { seed: 6, numRuns: 12 })]) {
        const objects = await render(name, values);
        expect([values, grantedBy(objects)]).toEqual([values, await declaredBy(operator, objects)]);
      }
    });

    test('with observeOnly, has one replica that may only read, and nothing that others call', async () => {
      const metrics = { secure: false };
      const objects = objectsIn(await template(helm, name, { observeOnly: true, metrics }));
      expect(
        objects
          .map(({ kind }) => kind)
          .filter((kind) => kind !== 'ConfigMap')
          .sort(),
      ).toEqual(['ClusterRole', 'ClusterRoleBinding', 'Deployment', 'Service', 'ServiceAccount']);
      expect(objects.find(({ kind }) => kind === 'Deployment').spec.replicas).toBe(1);
      const verbs = new Set(grantedBy(objects).map((right) => right.split(' ')[0]));
      expect([...verbs]).toEqual(['get', 'list', 'watch']);
      expect(grantedBy(objects)).toEqual(await declaredBy(operator, objects));
    });

    test('passes lint, renders the same twice, and has its CRDs whole and kept', async () => {
      await run(helm, ['lint', '--strict', '--kube-version=1.34.0', chartPath(name)]);
      const first = await template(helm, name);
      const second = await template(helm, name);
      expect(second).toBe(first);
      const rendered = objectsIn(
        first.replaceAll(`namespace: ${NAMESPACE}`, 'namespace: headway-system'),
      );
      const definitions = rendered.filter(({ kind }) => kind === 'CustomResourceDefinition');
      const specs = (list) =>
        Object.fromEntries(list.map(({ metadata, spec }) => [metadata.name, spec]));
      expect(specs(definitions)).toEqual(specs(crds([name])));
      for (const { metadata } of definitions)
        expect(metadata.annotations['argocd.argoproj.io/sync-options']).toContain('Prune=false');
    });

    test('gives the plain manifests; if not, run `npm run generate`', () => {
      expect(filesIn(join(chartPath(name), '../manifests'))).toEqual(
        manifestsOf(packaging, chartPath(name), helm),
      );
    });
  });

  test.each([
    ['ray', 'secrets.', { flags: { 'enable-token-auth': false }, webhooks: { enabled: false } }],
    ['ray', 'roles.', { flags: { 'enable-autoscaler': false } }],
    ['training', 'pods/exec.', { flags: { 'enable-scheme': ['pytorchjob'] } }],
    ['training', 'roles.', { flags: { 'enable-scheme': ['pytorchjob'] } }],
    ['jobset', 'pods/log.', { flags: { 'read-pod-logs': false } }],
    [
      'queue',
      'secrets.',
      { webhooks: { certificateSecret: 'issued' }, flags: { 'check-secrets': false } },
    ],
  ])('%s has rights over %s unless %j', async (name, resource, values) => {
    const over = (objects) => grantedBy(objects).filter((right) => right.includes(` ${resource}`));
    expect(over(await render(name))).not.toEqual([]);
    expect(over(await render(name, values))).toEqual([]);
  });

  test.each([
    ['jobset', { replica: 3 }, 'replica'],
    ['jobset', { webhooks: { enabled: false } }, 'enabled'],
    ['jobset', { watchNamespace: 'a,b' }, 'watchNamespace'],
    ['jobset', { flags: { namespace: 'team' } }, 'namespace'],
    ['jobset', { config: { metrics: { bindAddress: ':1' } } }, 'config.metrics.bindAddress'],
    ['training', { config: { qps: 1 } }, 'config'],
    ['training', { flags: { 'enable-scheme': ['rayjob'] } }, 'enable-scheme'],
    ['ray', { config: { batchScheduler: 'volcano' } }, 'use flags.batch-scheduler'],
    ['ray', { config: { watchNamespace: 'team' } }, 'config.watchNamespace'],
    ['ray', { flags: { 'enable-autoscaler': 'no' } }, 'enable-autoscaler'],
    [
      'ray',
      { metrics: { enabled: false, serviceMonitor: { enabled: true } } },
      'needs metrics.enabled',
    ],
    ['ray', { metrics: { prometheusRule: { enabled: true } } }, 'needs metrics.serviceMonitor'],
    ['queue', { config: { integrations: { frameworks: [] } } }, 'frameworks'],
    ['queue', { config: { headway: { jobKinds: [{ ...sweep, plural: '*' }] } } }, 'plural'],
  ])('%s refuses %j by name', async (name, values, words) => {
    await expect(render(name, values)).rejects.toThrow(words);
  });

  test("the queue takes Kueue's default file whole, and names every field that it cannot take", async () => {
    const config = parse(readFileSync(join(ROOT, 'e2e/cli/kueue-defaults.yaml'), 'utf8'));
    const file = (await render('queue', { config })).find(({ data }) => data?.['config.yaml']);
    expect(parse(file.data['config.yaml']).integrations).toEqual(config.integrations);
    await expect(
      render('queue', { config: { ...config, health: {}, webhook: { port: 1 } } }),
    ).rejects.toThrow(/config.health .* config.webhook /);
  });

  test('the NetworkPolicy lets only the named peers reach the webhooks', async () => {
    const webhooksFrom = [{ ipBlock: { cidr: '10.0.0.0/28' } }];
    const render = (more) => template(helm, 'queue', { networkPolicy: { enabled: true, ...more } });
    const objects = objectsIn(await render({ webhooksFrom }));
    const specOf = (kind) => objects.find((object) => object.kind === kind).spec;
    expect(specOf('NetworkPolicy')).toEqual({
      podSelector: specOf('Deployment').selector,
      policyTypes: ['Ingress'],
      ingress: [
        { ports: [{ port: 'webhooks', protocol: 'TCP' }], from: webhooksFrom },
        { ports: [{ port: 'metrics', protocol: 'TCP' }] },
      ],
    });
    await expect(render({})).rejects.toThrow('needs networkPolicy.webhooksFrom');
  });

  test('every image that is put into a job is a value, and text stays text', async () => {
    const wait = '- name: wait\n  image: "{{.InitContainerImage}}"';
    const objects = await render('training', {
      image: { registry: 'mirror.example.com', digest: `sha256:${'a'.repeat(64)}` },
      flags: {
        'pytorch-init-container-image': 'mirror.example.com/alpine:3',
        'mpi-kubectl-delivery-image': 'a"b: $(HOME)',
        'pytorch-init-container-template-file': wait,
        'pytorch-init-container-max-tries': 1_000_000,
      },
    });
    const [{ image, args }] = podOf(objects).containers;
    expect(image).toMatch(/^mirror.example.com\/headway-training-operator:[^@]+@sha256:a+$/);
    expect(args).toEqual(
      expect.arrayContaining([
        '--pytorch-init-container-image=mirror.example.com/alpine:3',
        '--mpi-kubectl-delivery-image=a"b: $$(HOME)',
        '--pytorch-init-container-max-tries=1000000',
      ]),
    );
    expect(Object.values(objects.find(({ kind }) => kind === 'ConfigMap').data)).toEqual([wait]);
  });

  test('the longest namespace still gives a valid name for the Service', async () => {
    const objects = await render('queue', { watchNamespace: 'n'.repeat(63) });
    const { name } = objects.find(({ kind }) => kind === 'Service').metadata;
    expect(name).toMatch(/^[a-z0-9-]{63}$/);
    expect(podOf(objects).containers[0].args).toContain(`--webhook-service-name=${name}`);
  });
});
