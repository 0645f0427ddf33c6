import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { startLocalCluster } from '@headway-k8s/cluster';
import { ConfigMap, PersistentVolumeClaim, Pod, Secret, Service } from '@headway-k8s/core';
import { eventually } from '@headway-k8s/testing';
import { operatorInPod } from '../core/in-pod.scenarios.js';
import { container, namespace, podsOn, shell } from './pods.fixture.js';
import { whereNamespacesWork } from './namespaces.fixture.js';
import { streamingScenarios } from './streaming.scenarios.js';

let cluster;
const pods = podsOn(() => cluster);
const node = (name, script, more = {}) =>
  container(name, { command: [process.execPath, '-e', script], ...more });
const terminated = (fields) => ({ containerStatuses: [{ state: { terminated: fields } }] });
const ready = { containerStatuses: [{ ready: true }] };
const logged = (name, words) =>
  eventually(async () => expect(await pods.kubectl('logs', name)).toContain(words));

async function outputOf(name, spec, metadata = {}) {
  await pods.create(name, spec, metadata);
  const { status } = await pods.reaches(name, { phase: expect.stringMatching(/Succeeded|Failed/) });
  const output = await pods.kubectl('logs', name);
  expect({ output, ...status }).toMatchObject({ output, phase: 'Succeeded' });
  return output;
}

whereNamespacesWork('Pods as processes', () => {
  beforeAll(async () => {
    cluster = await startLocalCluster({ pods: 'process' });
  });
  afterAll(() => cluster?.stop());

  describe('a container', () => {
    test.concurrent('gets its variables and arguments as text, and none of ours', async () => {
      const hostile = `it's "$(NOWHERE)" \`id\` $HOME\n; exit 9`;
      await cluster.client.create(Secret, {
        metadata: { namespace, name: 'env' },
        stringData: { 'a.b': 'dotted' },
      });
      const main = node(
        'main',
        'console.log(JSON.stringify([process.argv.slice(1), process.env]))',
        {
          args: ['$(GREETING)', '$$(GREETING)', hostile],
          resources: { limits: { memory: '1Gi' } },
          envFrom: [{ secretRef: { name: 'env' } }],
          env: [
            { name: 'POD', valueFrom: { fieldRef: { fieldPath: 'metadata.name' } } },
            {
              name: 'MIB',
              valueFrom: { resourceFieldRef: { resource: 'limits.memory', divisor: '1Mi' } },
            },
            { name: 'GREETING', value: 'hello $(POD)' },
            { name: 'HOSTILE', value: hostile },
          ],
        },
      );
      const [args, env] = JSON.parse(await outputOf('env', { containers: [main] }));
      expect(args).toEqual(['hello env', '$(GREETING)', hostile]);
      expect(env).toMatchObject({
        'a.b': 'dotted',
        MIB: '1024',
        HOSTILE: hostile,
        HOSTNAME: 'env',
        KUBERNETES_SERVICE_PORT: '443',
      });
      expect(env).not.toHaveProperty('JEST_WORKER_ID');
    });

    test.concurrent('sees its volumes where the host has no such folders, and leaves none there', async () => {
      const data = { 'run.sh': 'echo from a script', note: 'a note\n' };
      await cluster.client.create(ConfigMap, { metadata: { namespace, name: 'files' }, data });
      const script = `pwd; "/usr/headway test/run.sh"; cat /etc/headway-note /shared/made /shared/info/name; echo
        touch "/usr/headway test/new" 2>/dev/null || echo read-only; ls /tmp/private 2>/dev/null; echo to stderr >/dev/stderr`;
      const output = await outputOf('volumes', {
        volumes: [
          { name: 'files', configMap: { name: 'files', defaultMode: 0o755 } },
          { name: 'shared', emptyDir: {} },
          {
            name: 'info',
            downwardAPI: { items: [{ path: 'name', fieldRef: { fieldPath: 'metadata.name' } }] },
          },
        ],
        initContainers: [
          shell('first', 'echo by init >/x/made; touch /tmp/private', {
            volumeMounts: [{ name: 'shared', mountPath: '/x' }],
          }),
        ],
        containers: [
          shell('main', script, {
            workingDir: '/opt/headway-work',
            volumeMounts: [
              { name: 'files', mountPath: '/usr/headway test' },
              { name: 'files', mountPath: '/etc/headway-note', subPath: 'note' },
              { name: 'info', mountPath: '/shared/info' },
              { name: 'shared', mountPath: '/shared' },
            ],
          }),
        ],
      });
      expect(output).toBe(
        '/opt/headway-work\nfrom a script\na note\nby init\nvolumes\nread-only\nto stderr\n',
      );
      expect(
        ['/usr/headway test', '/etc/headway-note', '/opt/headway-work'].filter((path) =>
          existsSync(path),
        ),
      ).toEqual([]);
    });

    test.concurrent('sees a ConfigMap change under it', async () => {
      const { metadata } = await cluster.client.create(ConfigMap, {
        metadata: { namespace, name: 'live' },
        data: { v: 'old' },
      });
      await pods.create('live', {
        volumes: [{ name: 'live', configMap: { name: 'live' } }],
        containers: [
          shell('main', 'cat /c/v; echo; until grep new /c/v; do sleep 0.1; done', {
            volumeMounts: [{ name: 'live', mountPath: '/c' }],
          }),
        ],
      });
      await logged('live', 'old');
      await cluster.client.patch(ConfigMap, metadata, { data: { v: 'new' } });
      await pods.reaches('live', { phase: 'Succeeded' });
    });

    test.concurrent('finds in a claim what an earlier Pod left there', async () => {
      await cluster.client.create(PersistentVolumeClaim, {
        metadata: { namespace, name: 'kept' },
        spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
      });
      const using = (script) => ({
        volumes: [{ name: 'kept', persistentVolumeClaim: { claimName: 'kept' } }],
        containers: [
          shell('main', script, { volumeMounts: [{ name: 'kept', mountPath: '/kept' }] }),
        ],
      });
      await outputOf('writer', using('echo checkpoint >/kept/file'));
      expect(await outputOf('reader', using('cat /kept/file'))).toBe('checkpoint\n');
    });

    test.concurrent.each([
      [
        'message',
        shell('main', 'printf oops >/dev/termination-log; exit 7'),
        { exitCode: 7, reason: 'Error', message: 'oops' },
      ],
      [
        'fallback',
        shell('main', 'echo last; printf words; exit 1', {
          terminationMessagePolicy: 'FallbackToLogsOnError',
        }),
        { message: 'last\nwords' },
      ],
      ['killed', shell('main', 'kill -9 $$$$'), { exitCode: 137 }],
      [
        'absent',
        container('main', { command: ['no-such-program'] }),
        {
          exitCode: 128,
          reason: 'StartError',
          message: expect.stringContaining('no-such-program'),
        },
      ],
    ])('reports how it ended: %s', async (name, main, exit) => {
      await pods.create(name, { containers: [main] });
      await pods.reaches(name, { phase: 'Failed', ...terminated(exit) });
    });

    test.concurrent('shows by name what the node cannot honour', async () => {
      await pods.create('imageless');
      await pods.create('nfs', { volumes: [{ name: 'far', nfs: { server: 'x', path: '/' } }] });
      await pods.create('user', {
        containers: [shell('main', 'true', { securityContext: { runAsUser: 1000 } })],
      });
      const waiting = (words) => ({
        containerStatuses: [{ state: { waiting: { message: expect.stringContaining(words) } } }],
      });
      await pods.reaches('imageless', waiting('needs a command'));
      await eventually(async () =>
        expect(await pods.warnings('nfs')).toEqual([
          expect.stringContaining('no volumes of type nfs'),
        ]),
      );
      await pods.reaches('user', {
        phase: 'Succeeded',
        message: expect.stringContaining('spec.containers[0].securityContext.runAsUser'),
      });
    });

    test.concurrent('streams its log, and keeps that of the run before', async () => {
      const volumeMounts = [{ name: 'memory', mountPath: '/memory' }];
      const script =
        '[ -e /memory/ran ] || { touch /memory/ran; echo first run; exit 1; }; echo one; sleep 2; echo two';
      await pods.create('talker', {
        restartPolicy: 'OnFailure',
        volumes: [{ name: 'memory', emptyDir: {} }],
        containers: [shell('main', script, { volumeMounts })],
      });
      await pods.reaches('talker', { containerStatuses: [{ restartCount: 1 }] });
      expect(await pods.kubectl('logs', '-f', 'talker')).toBe('one\ntwo\n');
      expect(await pods.kubectl('logs', '--previous', 'talker')).toBe('first run\n');
      expect(await pods.kubectl('logs', '--tail=1', '--timestamps', 'talker')).toMatch(
        /^\d{4}-\S+Z two\n$/,
      );
    });
  });

  describe('stopping', () => {
    test.concurrent('runs the hook, sends SIGTERM, and kills after the grace period', async () => {
      const main = shell(
        'main',
        'trap "cat /tmp/hook" TERM; echo up; while :; do sleep 0.1; done',
        {
          lifecycle: { preStop: { exec: { command: ['sh', '-c', 'echo hook ran >/tmp/hook'] } } },
        },
      );
      await pods.create('stubborn', { terminationGracePeriodSeconds: 3, containers: [main] });
      await logged('stubborn', 'up');
      await cluster.client.patch(
        Pod,
        { namespace, name: 'stubborn' },
        { metadata: { finalizers: ['test.dev/hold'] } },
      );
      await pods.remove('stubborn');
      await pods.reaches('stubborn', { phase: 'Failed', ...terminated({ exitCode: 137 }) });
      expect(await pods.kubectl('logs', 'stubborn')).toBe('up\nhook ran\n');
    });

    test.concurrent('starts a sidecar first and ends it last', async () => {
      const sidecar = node(
        'side',
        'setTimeout(() => http.createServer((_, r) => r.end("served")).listen(80), 500)',
        {
          restartPolicy: 'Always',
          startupProbe: { tcpSocket: { port: 80 }, periodSeconds: 1, failureThreshold: 60 },
        },
      );
      const main = node('main', 'http.get("http://127.0.0.1", (r) => r.pipe(process.stdout))');
      expect(await outputOf('sidecar', { initContainers: [sidecar], containers: [main] })).toBe(
        'served',
      );
      expect(
        (await pods.get('sidecar')).status.initContainerStatuses[0].state.terminated.exitCode,
      ).toBe(143);
    });

    test.concurrent('restarts a container that fails its liveness probe', async () => {
      const livenessProbe = {
        exec: { command: ['sh', '-c', 'echo no pulse; exit 1'] },
        periodSeconds: 1,
        failureThreshold: 2,
      };
      await pods.create('unwell', {
        restartPolicy: 'Always',
        containers: [container('main', { command: ['sleep', '600'], livenessProbe })],
      });
      await pods.reaches('unwell', {
        containerStatuses: [{ lastState: { terminated: { exitCode: 143 } } }],
      });
      await eventually(async () =>
        expect(await pods.warnings('unwell')).toContain(
          'Unhealthy: Liveness probe failed: no pulse',
        ),
      );
      await pods.remove('unwell');
    });
  });

  describe('the network', () => {
    test.concurrent('lets Pods find each other by name, through a cluster IP too', async () => {
      const labels = { app: 'server' };
      const ports = [{ port: 80, targetPort: 'web' }];
      await cluster.client.create(Service, {
        metadata: { namespace, name: 'team' },
        spec: { clusterIP: 'None', selector: labels },
      });
      await cluster.client.create(Service, {
        metadata: { namespace, name: 'front' },
        spec: { selector: labels, ports },
      });
      // Node's fetch may never settle if its first connection is closed at once, as by a Service with no endpoint.
      const ask = `const get = (url) => events.once(http.get(url), "response").then(([r]) => r.toArray());
        const ask = (url) => get(url).then((parts) => parts.join(""), () => timers.promises.setTimeout(200).then(() => ask(url)));
        Promise.all(["http://leader.team:8080", "http://front.default.svc.cluster.local"].map(ask)).then((all) => console.log(all.join()))`;
      const answers = outputOf('asker', { containers: [node('main', ask)] });
      const server = node(
        'main',
        'http.createServer((_, r) => r.end(os.hostname())).listen(8080)',
        {
          ports: [{ name: 'web', containerPort: 8080 }],
          readinessProbe: { httpGet: { port: 'web' }, periodSeconds: 1 },
        },
      );
      await pods.create(
        'server',
        { hostname: 'leader', subdomain: 'team', containers: [server] },
        { labels },
      );
      await pods.reaches('server', ready);
      expect(await answers).toBe('leader,leader\n');
    });

    test.concurrent("reaches the API server as the Pod's ServiceAccount", async () => {
      const volumes = [{ name: 'kubectl', hostPath: { path: cluster.kubectl } }];
      const main = shell(
        'main',
        '/tools/kubectl auth whoami -o jsonpath={.status.userInfo.username}',
        {
          volumeMounts: [{ name: 'kubectl', mountPath: '/tools/kubectl' }],
        },
      );
      expect(await outputOf('whoami', { volumes, containers: [main] })).toBe(
        'system:serviceaccount:default:default',
      );
    });

    test.concurrent('has no route out, for Pods or for programs', async () => {
      const destinations = (table) =>
        table
          .trim()
          .split('\n')
          .slice(1)
          .map((route) => route.split('\t')[1])
          .sort();
      const services = '0000600A';
      const podRange = '0000F40A';
      const inPod = await outputOf('routes', {
        containers: [shell('main', 'cat /proc/net/route')],
      });
      expect(destinations(inPod)).toEqual([services, podRange]);
      expect(destinations(await text(cluster.spawn('cat', ['/proc/net/route']).stdout))).toEqual([
        podRange,
      ]);
    });
  });

  describe('kubectl', () => streamingScenarios(() => cluster));

  describe('an operator', () => operatorInPod(() => cluster));

  test('a program has a process id here, and takes signals itself', async () => {
    const script = 'console.log("up"); setTimeout(() => {}, 601_000)';
    const program = cluster.spawn(process.execPath, ['-e', script]);
    // A spawn returns in the middle of the exec, while the kernel still shows an empty cmdline.
    await once(program.stdout, 'data');
    expect(readFileSync(`/proc/${await program.pid}/cmdline`, 'utf8')).toBe(
      `${process.execPath}\0-e\0${script}\0`,
    );
    program.kill('SIGKILL');
    expect(await program.exited).toBe(137);
    const absent = cluster.spawn('no-such-program', []);
    expect(await text(absent.stderr)).toContain('ENOENT');
    expect(await absent.exited).toBe(127);
  });

  test('the way in survives a restart of the API server', async () => {
    await cluster.restartApiServer();
    expect(await outputOf('afterwards', { containers: [shell('main', 'echo back')] })).toBe(
      'back\n',
    );
  });
});
