// The test plays the operators of AppWrapper and Spark.
import { expect } from '@jest/globals';
import { controllerReference } from '@headway-k8s/core';
import { JOB_KINDS } from '@headway-k8s/jobs';
import { test } from '../harness/both-clocks.js';
import { eventually } from '../harness/index.js';
import { job, JOB_LABEL, metadataFor, pod } from '../harness/manifests.js';
import { SPOT_TOLERATION, Team } from '../harness/team.js';
import { teamWithDefault } from './tenant.fixture.js';

const kindNamed = (name) => JOB_KINDS.find(({ kind }) => kind.kind === name).kind;
export const AppWrapper = kindNamed('AppWrapper');
export const SparkApplication = kindNamed('SparkApplication');

export function adapterScenarios(world) {
  const resumed = (kind, { metadata }) =>
    eventually(async () => {
      const stored = await world.read(kind, metadata);
      expect(stored.spec.suspend).toBe(false);
      return stored;
    });

  test.concurrent("an AppWrapper's Job is charged once, even under a default queue", async () => {
    const team = await teamWithDefault(world, { spot: 2 });
    const template = { apiVersion: 'batch/v1', ...job('inner', { pods: 2, queue: null }) };
    const spec = { components: [{ template }] };
    const created = await team.submit({ metadata: metadataFor('outer', {}), spec }, AppWrapper);
    expect(created.spec.suspend).toBe(true);
    const [info] = (await resumed(AppWrapper, created)).spec.components[0].podSetInfos;
    const { labels, annotations, nodeSelector, tolerations } = info;
    expect({ nodeSelector, tolerations }).toEqual({
      nodeSelector: { pool: 'spot' },
      tolerations: [SPOT_TOLERATION],
    });

    template.metadata.ownerReferences = [controllerReference(created)];
    template.spec.template = {
      metadata: { labels, annotations },
      spec: { ...template.spec.template.spec, nodeSelector, tolerations },
    };
    await team.runs(await team.submit(template), 'spot', 2);
    await team.workloadOf(created, { Admitted: 'True/Admitted' });
    expect(await team.workloads()).toHaveLength(1);
  });

  test.concurrent('a SparkApplication is charged its driver and executors, whose Pods are not queued again', async () => {
    const team = await Team.create(world, { spot: 4 });
    const spec = {
      type: 'Scala',
      mode: 'cluster',
      driver: { cores: 1 },
      executor: { instances: 2, cores: 2 },
    };
    await team.addLocalQueue('default');
    const created = await team.submit({ metadata: metadataFor('pi', {}), spec }, SparkApplication);
    expect(await team.waits(created, 'ExceedsMaxQuota', SparkApplication)).toContain('5 cpu');
    await team.setQuota({ spot: 5 });
    const { labels, annotations, nodeSelector, tolerations } = (
      await resumed(SparkApplication, created)
    ).spec.executor;
    const executor = pod('executor', {
      queue: null,
      cpu: '2',
      labels: { ...labels, [JOB_LABEL]: 'executor' },
      annotations,
      spec: { nodeSelector, tolerations },
    });
    await team.runs(await team.submit(executor), 'spot');
    expect(await team.workloads()).toHaveLength(1);
  });
}
