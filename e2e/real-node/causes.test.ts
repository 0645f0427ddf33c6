// What the operators and `headway why` make of a real kubelet's reports.
import { afterAll, expect, test } from '@jest/globals';
import { publishedWaits } from '@headway-k8s/core';
import { powerOff, powerOn } from '../../tools/real-node/guest/power.js';
import { useWorld } from '../harness/index.js';
import { patiently } from '../harness/patiently.js';
import { asking } from '../stalls/stalls.fixture.js';
import { containing, hangUp, only, WhyDriver } from '../why/why.fixture.js';

const folder = process.env.HEADWAY_TEST_NODE_FOLDER;
const world = useWorld({
  pods: 'container',
  simulatedRunFor: undefined,
  operators: ['jobset', 'training'],
});
afterAll(hangUp);

const [jobSets, pyTorchJobs] = only('JobSet', 'PyTorchJob');
const SERVE = 'trap "exit 143" TERM; sleep 9999 & wait';
const CLOSED_PORT = { tcpSocket: { port: 8081 }, periodSeconds: 2, failureThreshold: 2 };

async function run(framework, script, { container, annotations, restartPolicy } = {}) {
  const driver = await WhyDriver.in(world);
  const manifest = framework.make('train', {
    queue: null,
    cpu: '10m',
    annotations,
    container: { image: 'busybox:1', command: ['sh', '-c', script], ...container },
    spec: { automountServiceAccountToken: false, terminationGracePeriodSeconds: 2 },
  });
  const { pytorchReplicaSpecs, replicatedJobs } = manifest.spec;
  if (restartPolicy && replicatedJobs) {
    replicatedJobs[0].template.spec.backoffLimit = 100;
    replicatedJobs[0].template.spec.template.spec.restartPolicy = restartPolicy;
  } else if (restartPolicy) pytorchReplicaSpecs.Master.restartPolicy = restartPolicy;
  const job = await driver.submit(manifest);
  const reports = (expected) =>
    patiently(() => driver.until(job, (report) => expect(report).toMatchObject(expected)), 600_000);
  const waitsAs = (reason, words) =>
    patiently(
      async () =>
        expect(publishedWaits(await driver.read(job))).toMatchObject([
          { reason, message: containing(words) },
        ]),
      600_000,
      1000,
    );
  const annotate = (values) => driver.edit(job, { metadata: { annotations: asking(values) } });
  return { reports, waitsAs, annotate, remove: () => driver.remove(job) };
}

test.concurrent('a failing readiness probe is a wait, in the words of the kubelet', async () => {
  const job = await run(jobSets, SERVE, { container: { readinessProbe: CLOSED_PORT } });
  await job.waitsAs('PodNotReady', 'Readiness probe failed: dial tcp');
  await job.reports({ state: 'waiting', causes: [{ reason: 'PodNotReady' }] });
  await job.remove();
});

test.concurrent('a crash loop names the liveness probe that causes it', async () => {
  const container = { livenessProbe: CLOSED_PORT };
  const job = await run(pyTorchJobs, SERVE, { container, restartPolicy: 'OnFailure' });
  await job.waitsAs('CrashLoop', '(LivenessProbeFailed): Liveness probe failed: dial tcp');
  await job.remove();
});

test.concurrent('an eviction is the evidence of the job that it fails', async () => {
  const resources = { limits: { 'ephemeral-storage': '5Mi' } };
  const script = `dd if=/dev/zero of=/tmp/big bs=1M count=8; ${SERVE}`;
  const job = await run(jobSets, script, { container: { resources } });
  const evidence = { reason: 'Evicted', message: containing('ephemeral local storage') };
  await job.reports({ state: 'failed', evidence });
  await job.remove();
});

test.concurrent.each([
  ['JobSet', 'crashes', jobSets, 'echo "KeyError: lr"; exit 1', 'KeyError: lr'],
  ['PyTorchJob', 'crashes', pyTorchJobs, 'echo "KeyError: lr"; exit 1', 'KeyError: lr'],
  ['JobSet', 'hangs', jobSets, `echo entering allreduce; ${SERVE}`, 'entering allreduce'],
])(
  'a %s that %s keeps its log when the policy fails it',
  async (_, does, framework, script, line) => {
    const annotations = asking({
      'stall-action': 'Fail',
      'progress-timeout': '20s',
    });
    const job = await run(framework, script, { annotations, restartPolicy: 'OnFailure' });
    if (does === 'crashes') {
      await job.waitsAs('CrashLoop', 'exit code 1');
      await job.annotate({ 'stall-timeout': '5s' });
    }
    const causes = [{ message: containing('The stall policy failed it'), log: [line] }];
    await job.reports({ state: 'failed', causes, pods: [{ phase: 'Failed' }] });
    await job.remove();
  },
);

test('a reboot is named, and is not taken for a crash', async () => {
  const jobs = [await run(jobSets, SERVE), await run(pyTorchJobs, SERVE)];
  for (const job of jobs) await job.reports({ state: 'running' });
  await powerOff(folder);
  await powerOn(folder);
  const evidence = { reason: expect.stringMatching(/^Node(Restarted|Lost)$/) };
  const causes = [{ message: containing('rebooted') }];
  for (const job of jobs) await job.reports({ state: 'failed', causes, evidence });
});
