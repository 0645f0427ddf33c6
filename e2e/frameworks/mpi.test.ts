// Real Open MPI and OpenSSH, from conda-forge.
import { execFileSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { MPIJobV2, WorkloadPriorityClass } from '@headway-k8s/api';
import { ConfigMap } from '@headway-k8s/core';
import { condaEnvironment } from '../harness/cache.js';
import { useWorld } from '../harness/index.js';
import { job, QUEUE_LABEL } from '../harness/manifests.js';
import { NODES, Team } from '../harness/team.js';
import { stage } from './python-job.fixture.js';

const bin = condaEnvironment('openmpi', ['openmpi=4.1', 'openssh', 'mpi4py', 'python=3.12']);
const world = useWorld({
  pods: 'process',
  simulatedRunFor: undefined,
  operators: ['training', 'queue'],
  nodes: NODES,
});

/** What an image for MPI has. Its ssh reads the job's key from its usual place. */
const IMAGE_FILES = {
  passwd: 'root:x:0:0::/root:/bin/sh\nmpi:x:1000:1000::/root:/bin/sh\n',
  sshd_config: 'Port 2222\nHostKey /root/.ssh/id_rsa\nStrictModes no\nPidFile none\n',
  ssh_config: 'User mpi\nPort 2222\nStrictHostKeyChecking no\nUserKnownHostsFile /dev/null\n',
};
/** As root, sshd needs a second user, which a Pod's user namespace lacks. So it is told that it is not. */
const AS_USER = 'int getuid(void) { return 1000; } int geteuid(void) { return 1000; }';

test('a queued MPIJob sums over two workers by SSH, and again after a preemption', async () => {
  const { namespace, template, reportsOf, until, succeeds } = await stage(world, 'all_reduce.py');
  const team = new Team(world, namespace);
  await team.addFlavor('reserved');
  await team.addClusterQueue(
    { reserved: 3 },
    { preemption: { withinClusterQueue: 'LowerPriority' } },
  );
  await team.addLocalQueue();
  await world.client.create(WorkloadPriorityClass, { metadata: { name: 'high' }, value: 10 });
  await team.submit({ metadata: { name: 'image' }, data: IMAGE_FILES }, ConfigMap);
  const hostPath = join(world.cluster.privateDirectory, namespace);
  mkdirSync(hostPath);
  execFileSync('cc', ['-shared', '-o', join(hostPath, 'as-user.so'), '-xc', '-'], {
    input: AS_USER,
  });

  function running(command) {
    const { spec } = template('mpi', '', { hostPath });
    const [main] = spec.containers;
    Object.assign(main, {
      command,
      resources: { requests: { cpu: '1' } },
    });
    main.volumeMounts.push(
      { name: 'image', mountPath: '/image' },
      { name: 'image', mountPath: '/etc/passwd', subPath: 'passwd' },
    );
    spec.volumes.push({ name: 'image', configMap: { name: 'image' } });
    return { spec };
  }
  // Neither the hosts nor the number of ranks is given: the operator's variables and files have them.
  const mpirun = [
    ...[
      join(bin, 'mpirun'),
      '--allow-run-as-root',
      '--bind-to',
      'none',
      '-x',
      'HOLD=/shared/finish',
    ],
    ...['--mca', 'plm_rsh_agent', `${join(bin, 'ssh')} -F /image/ssh_config`],
    ...[join(bin, 'python'), '/program/main.py'],
  ];
  const sshd = [
    'env',
    'LD_PRELOAD=/shared/as-user.so',
    join(bin, 'sshd'),
    '-De',
    '-f',
    '/image/sshd_config',
  ];
  const created = await team.submit(
    {
      metadata: { name: 'sum', labels: { [QUEUE_LABEL]: 'main' } },
      spec: {
        slotsPerWorker: 2,
        mpiReplicaSpecs: {
          Launcher: { template: running(mpirun) },
          Worker: { replicas: 2, template: running(sshd) },
        },
      },
    },
    MPIJobV2,
  );
  const sumsIn = (isNew) =>
    until(async () => {
      const [launcher] = (
        await team.livePods({ 'training.kubeflow.org/job-role': 'launcher' })
      ).filter(isNew);
      const hosts = [0, 0, 1, 1].map((index) => `sum-worker-${index}`);
      expect(await reportsOf(launcher.metadata.name)).toEqual([{ total: 10, hosts }]);
      return launcher;
    });
  const first = await sumsIn(() => true);

  const urgent = job('urgent', { cpu: '3', labels: { 'kueue.x-k8s.io/priority-class': 'high' } });
  const preemptor = await team.submit(urgent);
  await team.runs(preemptor);
  await team.workloadOf(created, { Evicted: 'True/Preempted' });
  expect(await team.livePods({ 'training.kubeflow.org/job-name': 'sum' })).toEqual([]);

  await world.kubectl('delete', 'job', 'urgent', '--namespace', namespace);
  await sumsIn(({ metadata }) => metadata.uid !== first.metadata.uid);
  writeFileSync(join(hostPath, 'finish'), '');
  await succeeds(MPIJobV2, 'sum');
});
