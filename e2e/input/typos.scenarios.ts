// Misspelt fields in what the CRDs store unchecked, as kubectl meets them.
import { readFileSync, writeFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import {
  JobSet,
  PyTorchJob,
  RayCluster,
  RayCronJob,
  RayJob,
  RayService,
  Workload,
} from '@headway-k8s/api';
import { apiVersionOf } from '@headway-k8s/core';
import { kubeflowKinds } from '@headway-k8s/jobs';
import { parse } from 'yaml';
import { scratchFile } from '../core/programs.js';
import { eventually } from '../harness/index.js';
import { tryRun } from '../harness/run.js';

const TYPO = { resource: { limits: { 'nvidia.com/gpu': 8 } } };
const pod = (more) => ({
  spec: { restartPolicy: 'Never', containers: [{ name: 'pytorch', image: 'image', ...more }] },
});
const ray = (more) => ({ headGroupSpec: { template: pod(more) } });
const rayJob = (more) => ({
  entrypoint: 'run',
  shutdownAfterJobFinishes: true,
  rayClusterSpec: ray(more),
});
const jobSet = (more) => ({
  replicatedJobs: [{ name: 'a', template: { spec: { template: pod(more) } } }],
});
const pytorch = (more) => ({
  pytorchReplicaSpecs: { Master: { replicas: 1, template: pod(more) } },
});

// prettier-ignore
const TEMPLATES = [
  [JobSet, jobSet, 'replicatedJobs[0].template.spec.template'],
  [PyTorchJob, pytorch, 'pytorchReplicaSpecs.Master.template'],
  [RayCluster, ray, 'headGroupSpec.template'],
  [RayJob, rayJob, 'rayClusterSpec.headGroupSpec.template'],
  [RayService, (more) => ({ serveConfigV2: 'applications: []', rayClusterConfig: ray(more) }), 'rayClusterConfig.headGroupSpec.template'],
  [RayCronJob, (more) => ({ schedule: '@yearly', jobTemplate: rayJob(more) }), 'jobTemplate.rayClusterSpec.headGroupSpec.template'],
  [Workload, (more) => ({ podSets: [{ name: 'main', count: 1, template: pod(more) }] }), 'podSets[0].template'],
].map(([kind, specWith, path]) => ({ name: kind.kind, kind, specWith, path }));

export function typos(world) {
  function apply(kind, metadata, spec, ...flags) {
    const file = scratchFile(world, 'job.json');
    writeFileSync(
      file,
      JSON.stringify({ apiVersion: apiVersionOf(kind), kind: kind.kind, metadata, spec }),
    );
    const { kubectl, kubeconfig, stateDirectory } = world.cluster;
    const args = [
      `--kubeconfig=${kubeconfig}`,
      `--cache-dir=${stateDirectory}/cache`,
      'apply',
      '-f',
      file,
      ...flags,
    ];
    return tryRun(kubectl, args).then(({ code, stderr }) => ({ isApplied: code === 0, stderr }));
  }
  const refused = (words) => ({ isApplied: false, stderr: expect.stringContaining(words) });
  const SILENT = { isApplied: true, stderr: '' };

  test.each(TEMPLATES)(
    'kubectl apply refuses a $name with a misspelt field',
    async ({ kind, specWith, path }) => {
      const metadata = { namespace: 'default', name: 'typo' };
      // On a slow machine the schema may come too late for the first request.
      await eventually(async () =>
        expect(await apply(kind, metadata, specWith(TYPO), '--dry-run=server')).toEqual(
          refused(
            `strict decoding error: unknown field "spec.${path}.spec.containers[0].resource"`,
          ),
        ),
      );
    },
  );

  test('a typo passes if the caller says so, and once stored stands in the way of nothing else', async () => {
    const metadata = { namespace: await world.namespace(), name: 'typo' };
    const spec = ray(TYPO);
    expect(
      await apply(RayCluster, metadata, spec, '--validate=ignore', '--dry-run=server'),
    ).toEqual(SILENT);
    expect(await apply(RayCluster, metadata, spec, '--validate=warn')).toEqual({
      isApplied: true,
      stderr: 'Warning: unknown field "spec.headGroupSpec.template.spec.containers[0].resource"\n',
    });
    expect(await apply(RayCluster, metadata, { ...spec, suspend: true })).toEqual(SILENT);
    const worse = ray({ ...TYPO, comand: [] });
    expect(await apply(RayCluster, metadata, worse)).toEqual(refused('containers[0].comand"'));
    expect(await apply(RayCluster, metadata, worse, '--server-side', '--force-conflicts')).toEqual(
      refused('containers[0].comand"'),
    );
  });

  test.each(['jobset', 'training', 'ray', 'queue'])(
    'the %s chart serves webhooks by default',
    (name) => {
      const values = new URL(`../../packages/${name}-operator/chart/values.yaml`, import.meta.url);
      expect(parse(readFileSync(values, 'utf8')).webhooks.enabled).toBe(true);
    },
  );

  test("each built-in type that a kind holds is in the cluster's schema", async () => {
    const kinds = [...TEMPLATES.map(({ kind }) => kind), ...kubeflowKinds.map(({ kind }) => kind)];
    expect(kinds.filter(({ embedded }) => embedded.length === 0)).toEqual([]);
    const types = kinds.flatMap(({ embedded }) => embedded);
    for (const apiVersion of new Set(types.map((type) => type.apiVersion))) {
      const path = apiVersion === 'v1' ? 'api/v1' : `apis/${apiVersion}`;
      const { schemas } = (await world.client.request(`/openapi/v3/${path}`)).components;
      expect(types.filter((type) => type.apiVersion === apiVersion && !schemas[type.name])).toEqual(
        [],
      );
    }
  });
}
