import { expect } from '@jest/globals';
import { ConfigMap, Node, PersistentVolumeClaim, Pod, Secret, timestamp } from '@headway-k8s/core';
import { sampledTest } from '../harness/both-clocks.js';
import { eventually } from '../harness/index.js';
import { kindNameOf } from '../harness/kinds.js';
import { kindOf } from '../harness/manifests.js';
import { containing, READ_ALL, sampledBy, WhyDriver } from './why.fixture.js';

const LONG = 300_000;
const onStatus = { subresource: 'status' };

const isOwn = ({ metadata }) => metadata.labels['example.com/job'] !== undefined;

export function podScenarios(world) {
  sampledTest.concurrent.each(sampledBy('JobSet', 'RayJob'))(
    '%s: a missing claim, ConfigMap and Secret, an image, a run, and a lost Node',
    async (_, frameworks) => {
      const driver = await WhyDriver.in(world);
      const { client, namespace } = driver;
      const taint = { key: 'reserved', value: namespace, effect: 'NoSchedule' };
      await world.cluster.addNode({ name: namespace, taints: [taint] });
      await driver.submitEach(frameworks, {
        container: {
          envFrom: [
            { secretRef: { name: 'keys' } },
            { secretRef: { name: 'spare', optional: true } },
          ],
        },
        spec: {
          nodeSelector: { 'kubernetes.io/hostname': namespace },
          tolerations: [taint],
          volumes: [
            { name: 'data', persistentVolumeClaim: { claimName: 'data' } },
            { name: 'settings', configMap: { name: 'settings' } },
          ],
        },
      });
      const lacks = (kind, name, symptom) =>
        driver.waitFor({
          reason: `${kind}NotFound`,
          object: { kind, name, namespace },
          holdsUp: [{ reason: symptom, object: { kind: 'Pod' } }],
        });

      await lacks('PersistentVolumeClaim', 'data', 'PodUnschedulable');
      const spec = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };
      await driver.submit({ metadata: { name: 'data' }, spec }, PersistentVolumeClaim);
      await lacks('ConfigMap', 'settings', 'VolumeMountFailed');
      await driver.submit({ metadata: { name: 'settings' } }, ConfigMap);
      await lacks('Secret', 'keys', 'ContainerConfigError');
      await driver.scriptPods({ stuck: 'ImagePullBackOff' });
      const pulling = { reason: 'ImagePullFailed', message: containing('cannot pull busybox') };
      await driver.waitFor({ ...pulling, since: expect.any(String), object: { kind: 'Pod' } });
      // Only now, or the kubelet might see the Secret before the script, and start the Pod.
      await driver.submit({ metadata: { name: 'keys' } }, Secret);
      // Its Node cannot be read, which must not pass for a Node that is gone.
      const kubeconfig = await driver.user('member', READ_ALL);
      for (const { restricted } of await driver.waitFor(pulling, {
        kubeconfig,
        jobs: driver.oneOfEachOperator,
      }))
        expect(restricted).toContain('nodes: forbidden');

      await driver.scriptPods({ stuck: null });
      await driver.each((report, { kind }) => {
        const pod = { phase: 'Running', silentSince: expect.any(String) };
        expect(report).toMatchObject({ state: 'running', causes: [], unseen: [], warnings: [] });
        expect(report.pods).toMatchObject(kind === 'RayJob' ? [pod, pod] : [pod]);
      });
      if (!world.isVirtual) expect((await driver.why(driver.jobs[0])).code).toBe(0);

      await world.cluster.loseNode(namespace);
      // The node controller would do both, most of a minute later.
      const conditions = [{ type: 'Ready', status: 'Unknown', message: 'No heartbeat' }];
      await client.patch(Node, { name: namespace }, { status: { conditions } }, onStatus);
      for (const { metadata } of (await driver.pods()).filter(isOwn)) {
        const unready = [{ type: 'Ready', status: 'False' }];
        await client.patch(Pod, metadata, { status: { conditions: unready } }, onStatus);
      }
      await driver.waitFor({
        reason: 'NodeLost',
        message: containing('No heartbeat'),
        next: containing(`kubectl delete node/${namespace} --kubeconfig=`),
      });
    },
    LONG,
  );

  sampledTest.concurrent.each(sampledBy('TFJob'))(
    '%s: an init container, a crash loop, an OOM kill, and a Pod that will not stop',
    async (_, frameworks) => {
      const driver = await WhyDriver.in(world);
      const { client } = driver;
      await driver.submitEach(frameworks, {
        script: { stopAfter: '10m' },
        container: { resources: { limits: { memory: '64Mi' } } },
        spec: {
          terminationGracePeriodSeconds: 1,
          initContainers: [{ name: 'fetch', image: 'busybox', command: ['sleep', '3600'] }],
        },
      });
      await driver.waitFor({
        reason: 'PodStarting',
        message: containing('waits for its init container fetch'),
        next: containing('-c fetch'),
      });

      // Simulated Pods use no memory, so this is written as a kubelet would write it.
      const crash = async (exitCode, reason) => {
        for (const { metadata, status } of await driver.pods()) {
          const finishedAt = timestamp(Date.now());
          const containerStatuses = status.containerStatuses.map((container) => ({
            ...container,
            restartCount: 3,
            state: { waiting: { reason: 'CrashLoopBackOff' } },
            lastState: { terminated: { exitCode, reason, finishedAt } },
          }));
          await client.patch(Pod, metadata, { status: { containerStatuses } }, onStatus);
        }
      };
      await crash(3, 'Error');
      await driver.waitFor({
        reason: 'CrashLoop',
        message: containing('exit code 3'),
        facts: ['Restarts so far: 3.'],
        next: expect.stringMatching(/: headway logs pod\/.* --previous/),
      });
      await crash(137, 'OOMKilled');
      await driver.waitFor({
        reason: 'OOMKilled',
        message: containing('at its limit of 64Mi'),
        holdsUp: [{ reason: 'CrashLoop', message: containing('exit code 137') }],
      });

      for (const job of driver.jobs) {
        const { suspension } = frameworks.find(({ kind }) => kind === job.kind);
        await client.patch(kindOf(job), job.metadata, suspension(true));
      }
      await driver.each(({ causes }) =>
        expect(causes[0]).toMatchObject({
          reason: 'PodStuckTerminating',
          next: containing('--force'),
        }),
      );
    },
    LONG,
  );

  sampledTest.concurrent.each(sampledBy('Job', 'RayJob'))(
    '%s: a failure has its exit code, and a success the time of its cleanup',
    async (_, sampled) => {
      const [good, bad] = await Promise.all([WhyDriver.in(world), WhyDriver.in(world)]);
      const frameworks = sampled.filter(({ end }) => end);
      const ttl = { ttlSecondsAfterFinished: 7200 };
      const options = ({ suspendField }) => ({
        job: suspendField.includes('runPolicy') ? { runPolicy: ttl } : ttl,
      });
      await Promise.all([good.submitEach(frameworks, options), bad.submitEach(frameworks)]);
      for (const [driver, exitCode] of [
        [good, 0],
        [bad, 7],
      ]) {
        await eventually(async () =>
          expect(await driver.pods()).toHaveLength(frameworks.length + 1),
        );
        await driver.until(driver.jobs.at(-1), ({ state }) => expect(state).toBe('running'));
        for (const { metadata } of await driver.pods()) {
          const labels = metadata.labels;
          if (labels['ray.io/node-type'] !== 'head')
            await driver.scriptPods({ runFor: '0s', exitCode }, labels);
        }
      }

      await good.each(({ state, causes, timers, time }, job) => {
        const { namespace, name } = job.metadata;
        const children = { RayJob: 'RayCluster ', MPIJobV2: `Job ${namespace}/${name}-launcher` };
        const doomed = children[kindNameOf(job)] ?? `${job.kind} ${namespace}/${name}`;
        expect({ state, causes }).toEqual({ state: 'succeeded', causes: [] });
        expect(timers).toEqual([
          { at: expect.any(String), effect: containing(`will delete ${doomed}`) },
        ]);
        expect((Date.parse(timers[0].at) - Date.parse(time)) / 7_200_000).toBeCloseTo(1, 1);
      });
      await bad.each((report) => {
        const cause = {
          reason: 'PodFailed',
          message: containing('exit code 7'),
          holdsUp: [{ reason: 'Failed' }],
        };
        expect(report).toMatchObject({ state: 'failed', causes: [cause] });
      });
      // A virtual cluster has no kubeconfig to give the command.
      if (!world.isVirtual) expect((await bad.why(bad.jobs[0])).code).toBe(3);
    },
    LONG,
  );
}
