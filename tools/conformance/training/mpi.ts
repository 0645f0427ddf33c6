// What an MPIJob has beyond its Pods, once all its workers run.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { same, without } from '../compare.js';
import { checkOwned, named } from './children.js';
import { envLines } from './environment.js';
import { ofType } from './replicas.js';

const RBAC = 'rbac.authorization.k8s.io';
const CONFIG_MOUNT = ['mpi-job-config', '/etc/mpi'];
const KUBECTL_MOUNT = ['mpi-job-kubectl', '/opt/kube'];

const mountsOf = ({ volumeMounts }) =>
  volumeMounts
    .filter(({ name }) => !name.startsWith('kube-api-access-'))
    .map(({ name, mountPath }) => [name, mountPath])
    .sort();

const volumeOf = ({ volumes }, wanted: string) => volumes.find(({ name }) => name === wanted);

function checkConfigVolume(job, { metadata, spec }, modes: Record<string, number>) {
  const { name, items, defaultMode } = volumeOf(spec, 'mpi-job-config').configMap;
  same(
    `mpi-job-config of ${metadata.name}`,
    [name, items.map(({ key, path, mode = defaultMode }) => [key, path, mode]).sort()],
    [
      `${job.metadata.name}-config`,
      Object.entries(modes)
        .map(([file, mode]) => [file, file, mode])
        .sort(),
    ],
  );
}

function checkLauncher(job, pod) {
  const { serviceAccountName, containers, initContainers } = pod.spec;
  same("the launcher's ServiceAccount", serviceAccountName, pod.metadata.name);
  same("the launcher's mounts", mountsOf(containers[0]), [CONFIG_MOUNT, KUBECTL_MOUNT]);
  same('mpi-job-kubectl', volumeOf(pod.spec, 'mpi-job-kubectl').emptyDir, {});
  checkConfigVolume(job, pod, { 'kubexec.sh': 0o555, 'discover_hosts.sh': 0o555, hostfile: 0o444 });

  const [delivery] = initContainers;
  const amounts = { cpu: '100m', memory: '512Mi', 'ephemeral-storage': '5Gi' };
  same(
    'kubectl-delivery',
    [envLines(delivery.env), mountsOf(delivery), delivery.resources],
    [
      ['TARGET_DIR=/opt/kube', `NAMESPACE=${job.metadata.namespace}`],
      [CONFIG_MOUNT, KUBECTL_MOUNT],
      { requests: amounts, limits: amounts },
    ],
  );
}

function checkConfig({ data }, workers: string[], slots: number) {
  same('keys of the ConfigMap', Object.keys(data).sort(), [
    'discover_hosts.sh',
    'hostfile',
    'kubexec.sh',
  ]);
  same('hostfile', data.hostfile, workers.map((name) => `${name} slots=${slots}\n`).join(''));
  same(
    'the output of discover_hosts.sh',
    execFileSync('sh', { input: data['discover_hosts.sh'], encoding: 'utf8' }),
    workers.map((name) => `${name}:${slots}\n`).join(''),
  );
  assert.match(data['kubexec.sh'], /^#!\/bin\/sh\n[^]*\/opt\/kube\/kubectl exec /);
}

export function checkMpi(job, { pods, configMaps, accounts, roles, bindings }) {
  const { name, namespace } = job.metadata;
  const launcher = `${name}-launcher`;
  const workers = ofType(job, 'worker').map((worker) => worker.name);

  const one = (what: string, objects, expectedName: string) => {
    const notOfTheNamespace = objects.filter(
      ({ metadata }) => !['default', 'kube-root-ca.crt'].includes(metadata.name),
    );
    checkOwned(job, what, notOfTheNamespace, [expectedName]);
    const [object] = notOfTheNamespace;
    const labels = without(object.metadata.labels, /headway\.dev\//);
    same(`labels of the ${what}`, labels, { app: name });
    return object;
  };
  checkConfig(one('ConfigMaps', configMaps, `${name}-config`), workers, job.spec.slotsPerWorker);
  one('ServiceAccounts', accounts, launcher);
  same('the Role', one('Roles', roles, launcher).rules, [
    { apiGroups: [''], resources: ['pods'], verbs: ['get', 'list', 'watch'] },
    { apiGroups: [''], resources: ['pods/exec'], verbs: ['create'], resourceNames: workers },
  ]);
  const { roleRef, subjects } = one('RoleBindings', bindings, launcher);
  same(
    'the RoleBinding',
    [roleRef, subjects],
    [
      { apiGroup: RBAC, kind: 'Role', name: launcher },
      [{ kind: 'ServiceAccount', name: launcher, namespace }],
    ],
  );

  checkLauncher(job, named(pods, launcher));
  for (const pod of workers.map((worker) => named(pods, worker))) {
    same(`mounts of ${pod.metadata.name}`, mountsOf(pod.spec.containers[0]), [CONFIG_MOUNT]);
    checkConfigVolume(job, pod, { 'kubexec.sh': 0o555 });
  }
}
