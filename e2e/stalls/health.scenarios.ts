// Jobs whose Pods all look as if they run, and which get nowhere.
import { expect } from '@jest/globals';
import { Workload } from '@headway-k8s/api';
import { DEFAULT_CONTAINER, Event, Pod, Secret, Service, trueCondition } from '@headway-k8s/core';
import { test, virtualTest } from '../harness/both-clocks.js';
import { consistently } from '../harness/index.js';
import { patiently } from '../harness/patiently.js';
import { containing, only, WhyDriver } from '../why/why.fixture.js';
import { asking, failureOf, LONG, StallDriver } from './stalls.fixture.js';

const [jobs, jobSets, pyTorchJobs, mpiJobs, rayJobs] = only(
  'Job',
  'JobSet',
  'PyTorchJob',
  'MPIJob',
  'RayJob',
);
const isRunning = ({ status }) => status.phase === 'Running';
const waits = (reason, words) => ({ wait: { reason, message: containing(words) } });

function templateIn({ spec }) {
  const ofJob = spec.replicatedJobs?.[0].template.spec ?? spec;
  return ofJob.template;
}

/** A job whose first container is a sidecar that never ends. */
function besideSidecar(framework, exitCode, queue) {
  const script = { container: 'main', runFor: '1s', exitCode };
  const spec = { terminationGracePeriodSeconds: 1 };
  const manifest = framework.make(framework.kind.toLowerCase(), { queue, script, spec });
  const template = templateIn(manifest);
  template.spec.containers.unshift({ name: 'proxy', image: 'mesh' });
  template.metadata.annotations[DEFAULT_CONTAINER] = 'main';
  return manifest;
}

function twoRanks(framework, name, more = {}) {
  const manifest = framework.make(name, { queue: null, ...more });
  const { pytorchReplicaSpecs: replicas, replicatedJobs } = manifest.spec;
  if (replicas) replicas.Worker = replicas.Master;
  else Object.assign(replicatedJobs[0].template.spec, TWO_INDEXES);
  return manifest;
}
const TWO_INDEXES = { parallelism: 2, completions: 2, backoffLimit: 3 };

export function healthScenarios(world) {
  const untilRunning = (team, job, count) =>
    patiently(async () => {
      const pods = (await team.podsOf(job)).filter(isRunning);
      expect(pods).toHaveLength(count);
      return pods;
    });

  virtualTest.concurrent(
    'a restart loop shows its count, rate and cause, and is ended by the policy',
    async () => {
      const team = await StallDriver.under(world, { 'stall-action': 'Recommended' });
      const script = { runFor: '20s', exitCode: 137 };
      const exitCodes = pyTorchJobs.make('torch', { queue: null, script });
      exitCodes.spec.pytorchReplicaSpecs.Master.restartPolicy = 'ExitCode';
      const elastic = pyTorchJobs.make('elastic', { queue: null, script });
      elastic.spec.pytorchReplicaSpecs = { Worker: exitCodes.spec.pytorchReplicaSpecs.Master };
      elastic.spec.elasticPolicy = { minReplicas: 1, maxReplicas: 1 };
      const restarting = { failurePolicy: { maxRestarts: 1000 } };
      const looping = [
        ['jobset', await team.run(jobSets, { script, job: restarting })],
        ['training', await team.submit(exitCodes)],
        ['training', await team.submit(elastic)],
      ];
      for (const [operator, job] of looping) {
        await team.until(job, waits('RestartLoop', 'in a row, about every 2'));
        await new WhyDriver(world, team.namespace).until(job, ({ causes }) =>
          expect(JSON.stringify(causes)).toContain('with exit code 137'),
        );
        const labels = { reason: 'RestartLoop', cause: 'Error' };
        const restarts = world.operator(operator).metric('headway_stalled_job_restarts', labels);
        expect(await restarts).toBeGreaterThanOrEqual(3);
      }
      await team.annotate({ 'stall-timeout': '1m' });
      for (const [, job] of looping)
        await team.until(job, (seen) => expect(failureOf(seen)).toContain('of RestartLoop'));
    },
    LONG,
  );

  virtualTest.concurrent(
    'a RayJob whose program fails in every attempt is a restart loop, and its output stays in its status',
    async () => {
      const team = await StallDriver.under(world, { 'stall-action': 'Recommended' }, 4);
      const job = await team.run(rayJobs, { job: { backoffLimit: 100 } });
      async function failAttempt(failed, message) {
        const { status } = await team.until(job, (seen) =>
          expect([seen.status?.failed ?? 0, seen.status?.jobStatus]).toEqual([failed, 'RUNNING']),
        );
        await consistently(
          async () => expect(failureOf(await team.look(job))).toBeUndefined(),
          20_000,
        );
        const head = world.dashboard.head(team.namespace, status.rayClusterName);
        head.jobs.get(status.jobId).message = message;
        head.set(status.jobId, 'FAILED');
        await rayJobs.end(team, job, 0);
      }
      await failAttempt(0, 'Job entrypoint command failed with exit code 3, last logs: a token');
      for (const failed of [1, 2]) await failAttempt(failed, 'a token');
      await team.until(job, {
        status: { failed: 3, jobStatus: 'RUNNING' },
        ...waits('RestartLoop', '3 times in a row'),
      });

      await team.edit(job, { spec: { backoffLimit: 3 } });
      await failAttempt(3, 'a token');
      await team.until(job, { status: { jobDeploymentStatus: 'Failed', message: 'a token' } });
      const [workload] = await patiently(async () => {
        const all = await team.list(Workload);
        expect(trueCondition(all[0].status.conditions, 'Finished')).toBeDefined();
        return all;
      });
      const events = await world.eventsOf(job);
      expect(JSON.stringify(events)).toContain('failed with exit code 3.');
      expect(JSON.stringify([events, workload, await team.list(Event)])).not.toContain('a token');
    },
    LONG,
  );

  virtualTest.concurrent(
    "an MPIJob's launcher may restart alone, as it starts every rank, but a worker may not",
    async () => {
      const team = await StallDriver.under(world);
      const manifest = mpiJobs.make('mpi', { queue: null });
      const replicas = manifest.spec.mpiReplicaSpecs;
      replicas.Worker = Object.assign(replicas.Launcher, { restartPolicy: 'OnFailure' });
      const job = await team.submit(manifest);
      const isHealthy = async () => expect((await team.look(job)).record.stall).toBeUndefined();
      const replace = async (name) => {
        await untilRunning(team, job, 2);
        await consistently(isHealthy, 5000);
        await world.client.delete(Pod, { namespace: team.namespace, name });
      };
      await replace('mpi-launcher');
      await consistently(isHealthy, 150_000);
      await replace('mpi-worker-0');
      const alone = waits('RankRestartedAlone', 'Pod mpi-worker-0');
      await patiently(async () => expect(await team.look(job)).toMatchObject(alone), 180_000);
    },
    LONG,
  );

  virtualTest.concurrent.each([jobSets, pyTorchJobs].map((one) => [one.kind, one]))(
    'a rank of a %s that is replaced alone stalls it, and a retry starts all ranks again',
    async (_, framework) => {
      const team = await StallDriver.under(world);
      const job = await team.submit(twoRanks(framework, 'ranks'));
      const [stays, lost] = await untilRunning(team, job, 2);
      const isHealthy = async () => expect((await team.look(job)).wait).toBeUndefined();
      await consistently(isHealthy, 90_000);

      await world.client.delete(Pod, lost.metadata);
      const alone = waits('RankRestartedAlone', 'while its peers ran on');
      await patiently(async () => expect(await team.look(job)).toMatchObject(alone), 180_000);
      await team.annotate({ 'stall-action': 'Retry', 'stall-timeout': '5s' });
      await team.until(job, { record: { retries: 1 } });
      await patiently(async () => {
        const uids = (await untilRunning(team, job, 2)).map(({ metadata }) => metadata.uid);
        expect(uids).not.toContain(stays.metadata.uid);
      });
      await team.until(job, { wait: undefined });
      await consistently(isHealthy, 90_000);
    },
    LONG,
  );

  virtualTest.concurrent(
    'a rank that rejoins is no stall in an elastic job, or in one that is meant to be quiet',
    async () => {
      const team = await StallDriver.under(world);
      const all = [
        await team.submit(twoRanks(pyTorchJobs, 'elastic', { job: { elasticPolicy: {} } })),
        await team.submit(
          twoRanks(pyTorchJobs, 'quiet', { annotations: asking({ 'progress-timeout': '0' }) }),
        ),
      ];
      const areHealthy = async () => {
        for (const job of all) expect((await team.look(job)).record.stall).toBeUndefined();
      };
      for (const job of all) await untilRunning(team, job, 2);
      await consistently(areHealthy, 5000);
      for (const job of all) await world.client.delete(Pod, (await team.podsOf(job))[1].metadata);
      await consistently(areHealthy, 120_000);
    },
    LONG,
  );

  test.concurrent(
    'a sidecar that outlives the work is named, and hides no failure from a JobSet',
    async () => {
      const team = await StallDriver.under(world, {}, 4);
      const done = [
        await team.submit(besideSidecar(jobs, 0, 'main')),
        await team.submit(besideSidecar(jobSets, 0, null)),
      ];
      const crashing = besideSidecar(jobSets, 3, null);
      const failed = await team.submit({ ...crashing, metadata: { name: 'crashing' } });
      for (const job of done)
        await team.until(job, waits('SidecarNotEnding', 'has succeeded, but proxy runs on'));
      await team.until(failed, (seen) => {
        expect(failureOf(seen)).toBeDefined();
        expect(seen.record.evidence).toMatchObject({ container: 'main', exitCode: 3 });
      });
    },
    LONG,
  );

  virtualTest.concurrent.each([jobSets, pyTorchJobs].map((one) => [one.kind, one]))(
    'a %s whose Service selects none of its Pods waits, until the Service is made again',
    async (_, framework) => {
      const team = await StallDriver.under(world);
      const job = await team.run(framework);
      await untilRunning(team, job, 1);
      const [{ metadata }] = await team.list(Service);
      await world.client.patch(Service, metadata, { spec: { selector: { app: 'other' } } });
      await team.until(job, waits('PodNotSelected', `Service ${metadata.name} does not select`));
      await world.client.delete(Service, metadata);
      await team.until(job, { wait: undefined });
    },
    LONG,
  );

  virtualTest.concurrent(
    "a queued job's missing claim is not put down to the room on a Node",
    async () => {
      const team = await StallDriver.under(world, {}, 4);
      const volumes = [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }];
      const job = await team.run(pyTorchJobs, { spec: { volumes } });
      const { causes } = await new WhyDriver(world, team.namespace).until(job, (report) =>
        expect(report.causes).toMatchObject([{ reason: 'PersistentVolumeClaimNotFound' }]),
      );
      expect(JSON.stringify(causes)).not.toContain('counts totals');
    },
    LONG,
  );

  test.concurrent(
    'a mount that has stopped failing is not blamed for the pull that follows',
    async () => {
      const team = await StallDriver.under(world);
      const job = await team.run(pyTorchJobs, {
        script: { pullFor: 'forever' },
        spec: { volumes: [{ name: 'keys', secret: { secretName: 'late' } }] },
      });
      await team.until(job, waits('VolumeMountFailed', '"late" not found'));
      await team.submit({ metadata: { name: 'late' } }, Secret);
      await team.until(job, waits('PodStarting', 'which began to pull busybox at'));
      await new WhyDriver(world, team.namespace).until(job, ({ causes }) =>
        expect(causes).toMatchObject([{ reason: 'PodStarting', holdsUp: [] }]),
      );
    },
    LONG,
  );
}
