// `jobs`, `queues`, `suspend`, `resume` and `logs`. Pods are real processes, so they have logs.
import { mkdtempSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterAll, expect, test } from '@jest/globals';
import { ClusterQueue, Cohort, crds, JobSet, LocalQueue, Workload } from '@headway-k8s/api';
import { controllerReference, CustomResourceDefinition, hasEnded } from '@headway-k8s/core';
import { Job, Pod, Secret } from '@headway-k8s/core';
import { parse, parseAllDocuments, stringify } from 'yaml';
import { CLI_BUNDLE } from '../harness/cli-source.js';
import { eventually, useWorld } from '../harness/index.js';
import { KINDS, podTemplate } from '../harness/manifests.js';
import { asking } from '../stalls/stalls.fixture.js';
import { addQueue, quotaOf } from '../why/queue.scenarios.js';
import { containing, EVERY_KIND, only, READ_ALL } from '../why/why.fixture.js';
import { cleanUp, headway as program, scratch, start, write } from './headway.fixture.js';
import { deskIn, linesOf, titleOf, until } from './inspect.fixture.js';

const isLate = ({ spec }) => spec.names.kind === 'MXJob';
const auditLog = join(mkdtempSync(join(scratch, 'audit-')), 'log');
const auditPolicy = write(
  'audit.yaml',
  stringify({
    apiVersion: 'audit.k8s.io/v1',
    kind: 'Policy',
    omitStages: ['RequestReceived'],
    rules: [{ level: 'Metadata', verbs: ['list'], resources: [{ group: JobSet.group }] }],
  }),
);
// The operators' own tests look for missed wake-ups.
const RARE_AUDIT = '--audit-interval=10m';
const everyFramework = fileURLToPath(new URL('../why/queue.yaml', import.meta.url));

const world = useWorld({
  pods: 'process',
  simulatedRunFor: undefined,
  nodes: [{ name: 'node', capacity: { cpu: '100', memory: '100Gi', 'nvidia.com/gpu': '16' } }],
  operators: ['queue', 'jobset', 'training', 'ray'],
  crds: crds().filter((crd) => !isLate(crd)),
  args: {
    jobset: [RARE_AUDIT],
    training: [RARE_AUDIT],
    ray: [RARE_AUDIT],
    queue: [RARE_AUDIT, `--config=${everyFramework}`],
  },
  flags: {
    'kube-apiserver': [`--audit-policy-file=${auditPolicy}`, `--audit-log-path=${auditLog}`],
  },
});
afterAll(cleanUp);

const [plainJob, jobSet, torch, rayJob] = ['Job', 'JobSet', 'PyTorchJob', 'RayJob'].map(
  (kind) => only(kind)[0],
);
/** Such Pods are made, and never run. */
const NO_NODE = { spec: { nodeSelector: { pool: 'none' } } };
const shell = (script) => ({ command: ['sh', '-c', script] });
const needsSecret = { envFrom: [{ secretRef: { name: 'late' } }] };
const stateOf = ({ state, waits }) => [state, waits[0]?.reason].filter(Boolean).join(' ');
const jobsIn = ({ stdout }) => JSON.parse(stdout).jobs;

/** Resolves once there is a row for each of the driver's jobs and no other, all in this state. */
function allAre({ driver, headway }, state, options = {}) {
  const expected = driver.jobs.map((job) => [titleOf(job), expect.stringMatching(`^${state}$`)]);
  return until(
    () => headway.jobs({ output: 'json', ...options }),
    (result) => {
      const rows = jobsIn(result).map((job) => [titleOf({ ...job, metadata: job }), stateOf(job)]);
      expect(Object.fromEntries(rows)).toEqual(Object.fromEntries(expected));
    },
  );
}

const podsLive = (driver, count) =>
  until(
    () => driver.pods(),
    (pods) => expect(pods.filter((pod) => !hasEnded(pod))).toHaveLength(count),
  );

const holder = (cpu) => ({
  metadata: { name: 'holder' },
  spec: { queueName: 'main', podSets: [{ count: 1, template: podTemplate({ cpu }) }] },
});
async function hold(driver, cpu) {
  const { metadata } = await driver.submit(holder(cpu), Workload);
  await eventually(async () =>
    expect((await world.read(Workload, metadata)).status.admission).toBeDefined(),
  );
  return () => driver.client.delete(Workload, metadata);
}

/** The first test needs it absent at first, and any other may be run without that one. */
let lateCrd;
const installLateCrd = () =>
  (lateCrd ??= world.client.create(CustomResourceDefinition, crds().find(isLate)));

test('a kind whose CRD is absent is skipped, and a watch finds it once it is there', async () => {
  const { driver, headway } = await deskIn(world);
  const stderr = `No jobs found in namespace ${driver.namespace}.\n`;
  expect(await headway.jobs()).toEqual({ code: 0, stdout: '', stderr });

  const watching = headway.jobs({ watch: true, output: 'yaml' });
  await installLateCrd();
  const paused = { job: { runPolicy: { suspend: true } } };
  const [job] = await eventually(() => driver.submitEach(only('MXJob'), paused));
  await watching.says('Suspended');
  await world.client.delete(KINDS.MXJob, job.metadata);
  await watching.says('DELETED');
  const ended = await watching.stop();
  // The watch may look in the moment between the CRD being stored and being served.
  expect(ended.stderr).toMatch(/^(.*its CRD is not being served yet\nCan see mxjobs.* again.\n)?$/);
  expect(parseAllDocuments(ended.stdout).map((one) => one.toJS())).toMatchObject([
    { format: 1, type: 'ADDED', job: { kind: 'MXJob', uid: job.metadata.uid } },
    { format: 1, type: 'DELETED', job: { state: 'Deleted' } },
  ]);
});

test.concurrent('every kind in a queue: in line, stuck, and suspended', async () => {
  await installLateCrd();
  await eventually(() => world.client.list(KINDS.MXJob));
  const desk = await deskIn(world);
  const { driver, headway } = desk;
  await addQueue(driver, 20);
  const release = await hold(driver, '20');
  const titles = (await driver.submitEach(EVERY_KIND, { queue: 'main', ...NO_NODE })).map(titleOf);
  await allAre(desk, 'Queued WaitingForQuota');
  expect((await headway.jobs({ stuck: true })).code).toBe(0);

  const { stdout } = await headway.suspend('jobset/jobset');
  const [, workload] = /^jobset\/jobset suspended: Workload (\S+) is deactivated\n$/.exec(stdout);
  await expect(headway.logs(`workload/${workload}`)).rejects.toThrow('JobSet jobset has no Pods');
  await release();
  await podsLive(driver, titles.length - 1);
  expect(linesOf((await headway.jobs()).stdout)).toContainEqual(
    containing('jobset/jobset Suspended main T 0 0 0 - T Deactivated: '),
  );

  expect(await headway.resume('jobset/jobset')).toMatchObject({ code: 0, stderr: '' });
  const stuck = await allAre(desk, 'Waiting (PodUnschedulable|RayClusterNotReady)', {
    stuck: true,
  });
  expect(stuck.code).toBe(2);
  for (const job of jobsIn(stuck))
    expect(job).toMatchObject({ queue: 'main', holds: { pods: 1, quota: true, gpus: 0 } });

  expect(await headway.suspend(titles)).toMatchObject({ code: 0, stderr: '' });
  await podsLive(driver, 0);
  await until(headway.queues, ({ stdout }) =>
    expect(linesOf(stdout)).toContain('└─ LocalQueue main 0 0'),
  );
});

test.concurrent("each operator's kinds, in no queue, are suspended by their own field", async () => {
  const { driver, headway } = await deskIn(world);
  const kinds = only('Job', 'JobSet', 'TFJob', 'RayJob', 'RayCluster', 'RayService');
  const titles = (await driver.submitEach(kinds, NO_NODE)).map(titleOf);
  await podsLive(driver, titles.length);
  for (const title of titles) {
    const pod = `pod/${title.split('/')[1]}-\\S+`;
    await expect(headway.logs(title)).rejects.toThrow(
      new RegExp(`^cannot read ${pod}: it is on no Node. See: headway why ${title} `),
    );
  }

  const { stdout, stderr, code } = await headway.suspend([
    'job/jobset-main-0',
    'job/no',
    ...titles,
  ]);
  expect(linesOf(stdout)).toEqual(titles.map((title) => `${title} suspended`));
  expect([code, ...linesOf(stderr)]).toEqual([
    1,
    containing(
      'it belongs to JobSet jobset, which decides that. Try: headway suspend jobset/jobset',
    ),
    containing('cannot suspend job/no: there is no Job "no"'),
  ]);
  await podsLive(driver, 0);
  await expect(headway.logs('tfjob/tfjob')).rejects.toThrow('TFJob tfjob has no Pods');
  const again = await headway.suspend(['tfjob', 'tfjob'], { output: 'yaml' });
  expect(parse(again.stdout).results).toMatchObject([
    { object: { kind: 'TFJob' }, changed: false },
  ]);

  expect(await headway.resume(titles)).toMatchObject({ code: 0, stderr: '' });
  await podsLive(driver, titles.length);
});

test.concurrent('what cannot be suspended or resumed is refused, and left as it was', async () => {
  const { driver, headway } = await deskIn(world);
  const refusal = async (running) => {
    const { code, stdout, stderr } = await running;
    expect([code, stdout]).toEqual([1, '']);
    return stderr;
  };
  await addQueue(driver, 1);
  const lasting = { queue: null, ...NO_NODE, job: { shutdownAfterJobFinishes: false } };
  const ray = await driver.submit(rayJob.make('lasting', lasting));
  expect(await refusal(headway.suspend('rayjob/lasting'))).toMatch('shutdownAfterJobFinishes');
  expect((await world.read(KINDS.RayJob, ray.metadata)).spec.suspend).toBeFalsy();
  expect(await refusal(headway.suspend('lq/main'))).toMatch('no spec.suspend');

  // At once, before the operator has made its Workload.
  await driver.submit(plainJob.make('quick', { cpu: '2' }));
  expect((await headway.suspend('job/quick')).stdout).toMatch('is deactivated');
  const patchJobs = { apiGroups: ['batch'], resources: ['jobs'], verbs: ['get', 'patch'] };
  const member = await driver.user('member', READ_ALL);
  expect(await refusal(headway.resume('job/quick', { kubeconfig: member }))).toMatch(
    /jobs.batch "quick" is forbidden/,
  );
  const blind = await driver.user('blind', [patchJobs]);
  expect(await refusal(headway.resume('job/quick', { kubeconfig: blind }))).toMatch(
    'its Workload cannot be read',
  );

  const labels = { 'kueue.x-k8s.io/prebuilt-workload-name': 'absent' };
  const early = await driver.submit(plainJob.make('early', { labels }));
  expect(await refusal(headway.resume('job/early'))).toMatch('only its queue may start it');
  expect((await world.read(Job, early.metadata)).metadata.generation).toBe(1);

  // No queue takes jobs here, and until the operator says so, this one looks like any other.
  const metadata = { name: driver.namespace, namespace: 'kube-system' };
  const exempt = plainJob.make(metadata.name, { metadata, ...NO_NODE, job: { suspend: true } });
  await world.client.create(Job, exempt);
  await eventually(async () => expect(await world.waitOf(Job, metadata, 'queue')).toBeDefined());
  await headway.resume(titleOf(exempt), { namespace: metadata.namespace });
  expect((await world.read(Job, metadata)).spec.suspend).toBe(false);
});

test.concurrent('a kind that is not ours is suspended and read by its short name', async () => {
  const { driver, headway } = await deskIn(world);
  const CronJob = { ...Job, kind: 'CronJob', plural: 'cronjobs' };
  const { spec } = plainJob.make('nightly', { container: shell('echo saved') });
  const cron = await driver.submit(
    { metadata: { name: 'nightly' }, spec: { schedule: '0 0 31 2 *', jobTemplate: { spec } } },
    CronJob,
  );
  expect((await headway.suspend('cj/nightly')).stdout).toBe('cronjob/nightly suspended\n');
  expect((await world.read(CronJob, cron.metadata)).spec.suspend).toBe(true);

  const following = headway.logs('cj/nightly', { follow: true });
  await following.says('Waiting for a Pod of CronJob nightly to start');
  const metadata = { name: 'tonight', ownerReferences: [controllerReference(cron)] };
  await driver.submit({ metadata, spec }, Job);
  await following.says('saved');
  expect((await following.stop()).stdout).toMatch(/^\[pod\/tonight-\w+\/main\] saved\n$/);
});

test.concurrent('--watch follows a job from its queue to its removal, on one list', async () => {
  const { driver, headway } = await deskIn(world);
  await addQueue(driver, 1);
  const release = await hold(driver, '1');
  const verbs = ['get', 'list', 'watch'];
  const kubeconfig = await driver.user('watcher', [{ ...READ_ALL[0], verbs }]);
  const watching = headway.jobs({ watch: true, kubeconfig });
  await watching.says('No jobs found');
  const brief = { container: shell('sleep 3'), job: { ttlSecondsAfterFinished: 0 } };
  await driver.submit(jobSet.make('brief', brief));
  await watching.says('Waiting its turn');
  await release();
  await watching.says('Deleted');

  const lines = linesOf((await watching.stop()).stdout);
  expect(lines[0]).toBe('NAME STATE QUEUE AGE GPUS PRIORITY RESTARTS PLACE WAITED REASON');
  expect(lines).toContainEqual(
    expect.stringMatching(/^jobset\/brief Queued main T 0 0 0 . T WaitingForQuota: Waiting/),
  );
  expect(lines).toContain('jobset/brief Running main T 0 0 0 - - -');
  expect(lines).toContainEqual(
    expect.stringMatching(/^jobset\/brief Succeeded main T 0 . 0 - - -$/),
  );
  expect(lines.at(-1)).toMatch(/^jobset\/brief Deleted main T 0 . 0 - - -$/);
  const lists = readFileSync(auditLog, 'utf8').split('\n');
  expect(lists.filter((line) => line.includes(`${driver.namespace}:watcher`))).toHaveLength(1);
});

test.concurrent('--stuck sorts by GPU-hours, and kinds that are forbidden are named', async () => {
  const desk = await deskIn(world);
  const { driver, headway } = desk;
  const withGpus = (count) => ({
    queue: null,
    container: { ...needsSecret, resources: { limits: { 'nvidia.com/gpu': count } } },
  });
  driver.jobs = [
    await driver.submit(jobSet.make('small', withGpus(1))),
    await driver.submit(torch.make('big', withGpus(8))),
  ];
  await driver.submit(plainJob.make('backup', { queue: null, ...NO_NODE }));
  await allAre(desk, 'Waiting ContainerConfigError');
  await until(
    () => headway.jobs({ stuck: true, allNamespaces: true, namespace: undefined }),
    ({ stdout }) =>
      expect(linesOf(stdout).slice(0, 3)).toEqual([
        'NAMESPACE NAME STATE QUEUE AGE PODS GPUS GPU-HOURS WAITED REASON',
        expect.stringMatching(
          `^${driver.namespace} pytorchjob/big Waiting - T 1 8 0.\\d T Container`,
        ),
        expect.stringMatching(`^${driver.namespace} jobset/small Waiting - T 1 1 0.0 T .*"late"`),
      ]),
  );

  const rules = [{ apiGroups: [JobSet.group], resources: ['jobsets'], verbs: ['list'] }];
  const kubeconfig = await driver.user('narrow', rules);
  const { code, stdout, stderr } = await headway.jobs({ kubeconfig });
  expect([code, ...linesOf(stdout).slice(1)]).toEqual([4, containing('jobset/small Waiting')]);
  expect(stderr).toMatch(/^Could not see jobs.batch, .*pytorchjobs.* in test-\w+: forbidden\n$/);
  await expect(headway.jobs({ kubeconfig, allNamespaces: true })).rejects.toThrow(
    /^cannot list any kind of job: jobs.batch, .* in all namespaces: forbidden$/,
  );

  const watching = headway.jobs({ stuck: true, watch: true });
  await watching.says('jobset/small');
  await headway.suspend('jobset/small');
  await watching.says(/jobset\/small +Suspended/);
  await watching.stop();
});

test.concurrent("queues shows who borrows, and a namespace's user their own", async () => {
  const [lender, { driver, headway }] = await Promise.all([deskIn(world), deskIn(world)]);
  const flavor = lender.driver.namespace;
  const name = driver.namespace;
  await addQueue(lender.driver, 6, { cohortName: 'lab' });
  await addQueue(driver, 0, { cohortName: 'lab', resourceGroups: quotaOf(flavor, 2) });
  await world.client.create(Cohort, { metadata: { name: 'lab' }, spec: { parentName: 'org' } });
  await hold(driver, '4');
  await driver.submit({ ...holder('6'), metadata: { name: 'next' } }, Workload);
  await driver.submit({ metadata: { name: 'lost' }, spec: { clusterQueue: 'gone' } }, LocalQueue);

  const own = `└─ LocalQueue main 1 1 ${flavor} cpu 4`;
  const { stdout, code } = await until(headway.queues, (result) =>
    expect(linesOf(result.stdout)).toEqual(
      expect.arrayContaining([
        `Cohort org 1 1 ${flavor} cpu 4/8 █████░░░░░`,
        `└─ Cohort lab 1 1 ${flavor} cpu 4/8 █████░░░░░`,
        containing(`─ ClusterQueue ${name} 1 1 ${flavor} cpu 4/2 ██████████+ 2`),
        containing(own),
        'ClusterQueue gone - - NotFound: It does not exist.',
      ]),
    ),
  );
  expect([code, stdout.match(/LocalQueue main/g).length]).toEqual([0, 1]);
  expect((await headway.queues({ allNamespaces: true })).stdout).toMatch(`${flavor}/main`);
  const { status } = await world.read(ClusterQueue, { name });
  const { queues } = JSON.parse((await headway.queues({ output: 'json' })).stdout);
  const borrower = queues[0].members[0].members.find((member) => member.name === name);
  expect(borrower.usage[0].borrowed).toBe(status.flavorsReservation[0].resources[0].borrowed);

  const rules = [{ ...READ_ALL[0], apiGroups: [LocalQueue.group] }];
  const limited = await headway.queues({ kubeconfig: await driver.user('member', rules) });
  expect(linesOf(limited.stdout).slice(-2)).toEqual([containing(`${name} - - NotVisible`), own]);
  expect(limited).toMatchObject({
    code: 4,
    stderr: containing('clusterqueues.kueue.x-k8s.io: for'),
  });
});

test.concurrent("logs takes kubectl's flags", async () => {
  const { driver, headway } = await deskIn(world);
  const script = String.raw`echo one; printf '\033]0;title\007two\n'; printf '1%%\r99%%\n'`;
  const init = { name: 'fetch', image: 'busybox', ...shell('echo fetched') };
  const options = { queue: null, container: shell(script), spec: { initContainers: [init] } };
  const manifest = jobSet.make('talk', options);
  manifest.spec.replicatedJobs[0].replicas = 2;
  await driver.submit(manifest);
  const read = async (flags) =>
    linesOf((await headway.logs('jobset/talk', flags)).stdout.replace(/-0-\w{5}\//g, '/'));
  const ofBoth = (...lines) =>
    [0, 1].flatMap((index) => lines.map((line) => `[pod/talk-main-${index}/${line}`));

  // Started before any Pod has, it ends with the job.
  const all = ofBoth('main] one', 'main] two', 'main] 99%');
  expect((await read({ follow: true })).sort()).toEqual(all.toSorted());
  expect(await read()).toEqual(all);
  expect(await read({ follow: true, tail: 1 })).toEqual(ofBoth('main] 99%'));
  expect(await read({ tail: 0 })).toEqual([]);
  expect(await read({ container: 'fetch' })).toEqual(ofBoth('fetch] fetched'));
  expect(await read({ allContainers: true, tail: 1 })).toEqual(
    ofBoth('fetch] fetched', 'main] 99%'),
  );
  expect(await read({ prefix: false, limitBytes: 2 })).toEqual(['on', 'on']);
  expect(await read({ since: 600_000 })).toEqual(all);
  expect(await read({ sinceTime: '2999-01-01T00:00:00Z' })).toEqual([]);
  expect((await read({ timestamps: true }))[2]).toMatch(/main\] 20\S+Z 99%$/);

  await expect(read({ container: 'nope' })).rejects.toThrow('choose from fetch, main');
  await expect(read({ previous: true })).rejects.toThrow('none has a previous log');
  const rules = [{ ...READ_ALL[0], resources: ['jobsets', 'pods'] }];
  await expect(read({ kubeconfig: await driver.user('no-logs', rules) })).rejects.toThrow(
    'cannot get resource "pods/log"',
  );
  expect((await headway.suspend('jobset/talk')).stderr).toMatch('it has already succeeded');
});

test.concurrent('a job that the stall policy fails keeps the log of its cause', async () => {
  const { driver, headway } = await deskIn(world);
  const beat = 'while sleep 0.5; do echo heartbeat; done';
  const run = (name, script, more) => {
    const annotations = asking({ 'stall-action': 'Fail', ...more });
    const spec = { terminationGracePeriodSeconds: 1 };
    const options = { queue: null, annotations, container: shell(script), spec };
    const manifest = only('PyTorchJob')[0].make(name, options);
    manifest.spec.pytorchReplicaSpecs.Master.restartPolicy = 'OnFailure';
    return driver.submit(manifest);
  };
  const watched = { 'progress-timeout': '2s', 'progress-pattern': '^step \\d+' };
  const crash = await run('crash', 'echo "KeyError: lr"; exit 1');
  const hang = await run('hang', `echo step 1; ${beat}`, watched);
  // Only now, as a slow start would use up so short a timeout.
  await driver.until(crash, ({ causes }) =>
    expect(causes).toMatchObject([{ reason: 'CrashLoop' }]),
  );
  await driver.edit(crash, { metadata: { annotations: asking({ 'stall-timeout': '1s' }) } });
  for (const [job, reason, line] of [
    [hang, 'matches its progress-pattern', 'heartbeat'],
    [crash, 'of CrashLoop', 'KeyError: lr'],
  ]) {
    const causes = [{ message: containing(reason), log: expect.arrayContaining([line]) }];
    await driver.until(job, (report) =>
      expect(report).toMatchObject({ state: 'failed', causes, pods: [{ phase: 'Failed' }] }),
    );
    expect((await headway.logs(titleOf(job))).stdout).toContain(line);
  }
});

test.concurrent('logs -f goes on through a restart and to a new Pod, repeating nothing', async () => {
  const { driver, headway } = await deskIn(world);
  const folder = mkdtempSync(join(scratch, 'cue-'));
  const script = `echo >> /state/runs; run=$(wc -l < /state/runs); echo "old $run"; echo "last $run"
    [ $run = 1 ] || exec sleep 600; until [ -e /cue/go ]; do sleep 0.3; done; echo crash; exit 1`;
  const volumes = [
    { name: 'state', emptyDir: {} },
    { name: 'cue', hostPath: { path: folder } },
  ];
  const volumeMounts = volumes.map(({ name }) => ({ name, mountPath: `/${name}` }));
  const job = await driver.submit(
    plainJob.make('flaky', {
      queue: null,
      container: { ...shell(script), volumeMounts },
      job: { backoffLimit: 9 },
      spec: { volumes, restartPolicy: 'OnFailure', terminationGracePeriodSeconds: 1 },
    }),
  );
  const follow = (flags) => headway.logs('job/flaky', { follow: true, prefix: false, ...flags });
  const whole = follow();
  await whole.says('last 1');
  const tail = follow({ tail: 1 });
  await tail.says('last 1');
  write(join(folder, 'go').slice(scratch.length), '');
  await Promise.all([whole.says('last 2'), tail.says('last 2')]);
  expect((await tail.stop()).stdout).toBe('last 1\ncrash\nold 2\nlast 2\n');
  expect((await headway.logs('job/flaky', { previous: true, tail: 1 })).stdout).toMatch(
    /] crash\n$/,
  );

  const late = follow();
  await late.says('last 2');
  await world.client.delete(Pod, (await driver.pods())[0].metadata);
  await late.says('crash');
  await world.client.delete(Job, job.metadata);
  const { code, stdout } = await late;
  expect([code, ...linesOf(stdout).slice(0, 5)]).toEqual([
    0,
    'old 2',
    'last 2',
    'old 1',
    'last 1',
    'crash',
  ]);
  expect(linesOf((await whole).stdout).slice(0, 3)).toEqual(['old 1', 'last 1', 'crash']);
});

test.concurrent('the program: leading flags, Ctrl-C, a closed pipe and a full disk', async () => {
  const { driver, headway } = await deskIn(world);
  const env = { KUBECONFIG: world.cluster.kubeconfig };
  const inShell = (rest) =>
    start('bash', ['-c', `set -o pipefail; "$@" ${rest}`, '-', process.execPath, CLI_BUNDLE], {
      env,
    });
  await driver.submit(
    jobSet.make('loud', { queue: null, container: shell('seq 20000; sleep 600') }),
  );
  await until(
    () => headway.logs('jobset/loud', { tail: 1 }),
    ({ stdout }) => expect(stdout).toMatch('20000'),
  );

  const piped = inShell(`logs -f jobset loud --no-prefix -n=${driver.namespace} | head -2`);
  expect(await piped.ended).toEqual({ code: 141, stdout: '1\n2\n', stderr: '' });
  const full = await inShell(`jobs -n ${driver.namespace} > /dev/full`).ended;
  expect(full).toMatchObject({ code: 1, stderr: expect.stringMatching(/^headway: ENOSPC.*\n$/) });

  const watching = program(['-n', driver.namespace, 'jobs', '-w'], { env });
  await watching.says(/jobset\/loud +Running/);
  const suspended = await program(['suspend', 'jobset/loud', '-n', driver.namespace], { env })
    .ended;
  expect(suspended).toEqual({ code: 0, stdout: 'jobset/loud suspended\n', stderr: '' });
  await watching.says(/jobset\/loud +Suspended/);
  watching.child.kill('SIGINT');
  expect(await watching.ended).toMatchObject({ code: 130, stderr: '' });
});

test.concurrent('run tells a wait once, though it has an annotation and an Event', async () => {
  const { driver } = await deskIn(world);
  const metadata = { namespace: driver.namespace };
  const container = { ...shell('true'), ...needsSecret };
  const manifest = jobSet.make('needy', { queue: null, metadata, container });
  const file = write(
    'needy.yaml',
    stringify({ apiVersion: 'jobset.x-k8s.io/v1alpha2', ...manifest }),
  );
  const running = program(['run', '--kubeconfig', world.cluster.kubeconfig, file]);
  await running.says('says the jobset operator: ContainerConfigError');
  const job = await world.read(JobSet, { ...metadata, name: 'needy' });
  await eventually(async () =>
    expect((await world.eventsOf(job)).map(({ reason }) => reason)).toContain(
      'ContainerConfigError',
    ),
  );
  await driver.submit({ metadata: { name: 'late' } }, Secret);
  const { code, stdout } = await running.ended;
  expect([code, stdout.match(/ ContainerConfigError: /g).length]).toEqual([0, 1]);
});

test.concurrent('the program gives its version, and completes flags and the names of jobs', async () => {
  const { driver } = await deskIn(world);
  await driver.submit(jobSet.make('pretrain', { queue: null, ...NO_NODE }));
  const env = { KUBECONFIG: world.cluster.kubeconfig };
  const said = async (...words) => (await program(words, { env }).ended).stdout;
  const [version, script, flags, jobs] = await Promise.all([
    said('--version'),
    said('completion', 'bash'),
    said('complete', '--', 'usage', '--by', 'fl'),
    said('complete', '--', 'why', '-n', driver.namespace, 'pre'),
  ]);
  expect(version).toMatch(/^\d+\.\d+\.\d+\S*\n$/);
  expect(script).toMatch('headway complete --');
  expect([flags, jobs]).toEqual([containing('flavor\t'), containing('pretrain\t')]);
});
