// What someone with the built-in `edit` role in one namespace can do, given the roles that we ship.
import { readFileSync } from 'node:fs';
import { expect } from '@jest/globals';
import { ClusterQueue, JobSet, LocalQueue, VISIBILITY_GROUP, Workload } from '@headway-k8s/api';
import { defineKind, ServiceAccount } from '@headway-k8s/core';
import { withConnection } from '@headway-k8s/inspect';
import { Role, RoleBinding } from '@headway-k8s/jobs';
import { parseAllDocuments } from 'yaml';
import { localTest } from '../harness/both-clocks.js';
import { PENDING, RELEASED } from '../harness/manifests.js';
import { gpuJobSet, teamWithGpus } from '../usage/usage.fixture.js';
import { containing } from '../why/why.fixture.js';
import { commandsAt, linesOf, until } from './inspect.fixture.js';

const ClusterRole = defineKind({
  ...Role,
  kind: 'ClusterRole',
  plural: 'clusterroles',
  namespaced: false,
});

/** The shipped roles that Kubernetes adds to `edit`, with those of `view` that it includes. */
const shippedRoles = () =>
  ['queue', 'jobset', 'training', 'ray']
    .map(
      (name) => new URL(`../../packages/${name}-operator/manifests/operator.yaml`, import.meta.url),
    )
    .flatMap((file) => parseAllDocuments(readFileSync(file, 'utf8')).map((one) => one.toJS()))
    .filter(
      (object) => object?.kind === 'ClusterRole' && /-(user|viewer)$/.test(object.metadata.name),
    );

async function researcherIn({ world, client, namespace }) {
  await Promise.all(shippedRoles().map((role) => client.create(ClusterRole, role)));
  const metadata = { name: 'researcher', namespace };
  await client.create(ServiceAccount, { metadata });
  await client.create(RoleBinding, {
    metadata,
    roleRef: { apiGroup: ClusterRole.group, kind: 'ClusterRole', name: 'edit' },
    subjects: [{ kind: 'ServiceAccount', ...metadata }],
  });
  return { kubeconfig: await world.cluster.kubeconfigFor(metadata), namespace };
}

export function researcherScenarios(world) {
  localTest(
    "a namespace's user sees their place and quota, suspends and resumes, and passes nobody",
    async () => {
      const team = await teamWithGpus(world, 4);
      const researcher = await researcherIn(team);
      const headway = commandsAt(researcher);
      const submit = (name, more) => team.submit(gpuJobSet(name, { gpus: 4, ...more }));
      const first = await submit('pretrain', { labels: { project: 'llm' } });
      await team.runs(first, 'node-1');
      const second = await submit('finetune');
      await team.workloadOf(second, PENDING);
      const flavor = team.flavor('any');

      await until(headway.jobs, ({ code, stdout, stderr }) =>
        expect([code, stderr, ...linesOf(stdout)]).toEqual([
          0,
          '',
          'NAME STATE QUEUE AGE GPUS PRIORITY RESTARTS PLACE WAITED REASON',
          containing('jobset/finetune Queued main T 4 0 0 1 T WaitingForQuota'),
          'jobset/pretrain Running main T 4 0 0 - - -',
        ]),
      );
      const filtered = { selector: { matchLabels: { project: 'llm' } }, labelColumns: ['project'] };
      expect(linesOf((await headway.jobs({ ...filtered, output: 'wide' })).stdout)[1]).toBe(
        `jobset/pretrain Running main T 4 0 0 - - ${flavor} 0 - llm - -`,
      );
      expect((await headway.jobs({ kind: ['rayjob'] })).stderr).toMatch('No matching jobs');
      await until(headway.queues, ({ code, stdout, stderr }) =>
        expect([code, stderr, ...linesOf(stdout).slice(1)]).toEqual([
          0,
          '',
          `ClusterQueue ${team.namespace} 1 1 ${flavor} nvidia.com/gpu 4/4 ██████████`,
          `└─ LocalQueue main 1 1 ${flavor} nvidia.com/gpu 4`,
        ]),
      );
      const waiting = await headway.why('finetune');
      const running = await headway.why('pretrain');
      expect([waiting.code, running.code]).toEqual([2, 0]);
      expect(waiting.stdout).toMatch(/number 1 in the line.*uses 4 of its 4 nvidia.com\/gpu/s);
      expect(waiting.stdout + running.stdout).not.toMatch(/forbidden|Could not see|Lease/);
      await expect(headway.why('finetuen')).rejects.toThrow('did you mean jobset/finetune?');
      await expect(headway.why('job/pretrain')).rejects.toThrow('did you mean jobset/pretrain?');

      expect((await headway.suspend('pretrain')).stdout).toMatch('is deactivated');
      await team.workloadOf(first, { Evicted: RELEASED.Evicted, Admitted: RELEASED.Admitted });
      await team.runs(second, 'node-1');
      expect((await headway.resume('pretrain')).stdout).toMatch('back in its queue');
      const { metadata } = await team.workloadOf(first, {
        ...PENDING,
        Requeued: 'True/Reactivated',
      });
      expect(await team.podsOf(first)).toEqual([]);

      // The request that is still on the job was for one change, and does not undo an admin's.
      await team.setActive(first, false);
      await team.workloadOf(first, { Requeued: 'False/Deactivated' });
      expect((await world.read(Workload, metadata)).spec.active).toBe(false);

      const other = await teamWithGpus(world, 8, {
        namespaceSelector: { matchLabels: { a: 'b' } },
      });
      await other.isActive('True/Ready');
      await team.addLocalQueue('theirs', { clusterQueue: other.namespace });
      await team.submit(gpuJobSet('typo', { queue: 'mian' }));
      await until(
        () => headway.why('typo'),
        ({ stdout }) => expect(stdout).toMatch('Did you mean LocalQueue main?'),
      );
      await withConnection(researcher, async ({ client }) => {
        const local = { namespace: team.namespace, name: 'main' };
        const attempts = [
          () => client.patch(Workload, metadata, { spec: { priority: 1000 } }),
          () => client.patch(Workload, metadata, { status: {} }, { subresource: 'status' }),
          () => client.delete(Workload, metadata),
          () => client.patch(LocalQueue, local, { spec: {} }),
          () => client.get(ClusterQueue, other.clusterQueue),
          () => client.list(JobSet, { namespace: other.namespace }),
        ];
        for (const attempt of attempts) await expect(attempt()).rejects.toThrow('forbidden');
        const queues = `/apis/${VISIBILITY_GROUP}/v1beta2/namespaces/${team.namespace}/localqueues`;
        await expect(client.request(`${queues}/theirs/quota`)).rejects.toThrow('not found');
      });

      const usage = await headway.usage({ output: 'json' });
      expect(usage.stderr).toMatch('of the jobs that still exist');
      const { rows } = JSON.parse(usage.stdout);
      expect(rows).toMatchObject([{ name: team.namespace, lostToFailure: 0 }]);
      expect(rows[0].reserved).toBeGreaterThan(0);
      await Promise.all([first, second].map((job) => team.remove(job)));
    },
  );
}
