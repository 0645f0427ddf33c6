// The Pods, Services and HPA that upstream's contract promises for a manifest.
import assert from 'node:assert/strict';
import { ownerOf, same, without } from '../compare.js';
import { addedEnv, envLines } from './environment.js';
import { leads, ofType, P, replicasOf } from './replicas.js';

const OURS = /headway\.dev\//;

export const named = (objects, name: string) =>
  objects.find(({ metadata }) => metadata.name === name);

/** Exactly these exist, and the job controls each. */
export function checkOwned(job, what: string, objects, names: string[]) {
  same(`the ${what}`, objects.map(({ metadata }) => metadata.name).sort(), [...names].sort());
  for (const object of objects) {
    same(`owner of ${object.metadata.name} among the ${what}`, ownerOf(object), job.metadata.uid);
  }
}

const labelsOf = ({ kind, metadata }, { type, index }) => ({
  [`${P}operator-name`]: `${kind.toLowerCase()}-controller`,
  [`${P}job-name`]: metadata.name,
  [`${P}replica-type`]: type,
  ...(type !== 'launcher' && { [`${P}replica-index`]: String(index) }),
});

const programOf = ({ name, image, command, args, env, ports = [], resources }) => ({
  name,
  image,
  command,
  args,
  env: envLines(env),
  ports: ports.map((port) => `${port.name}:${port.containerPort}`),
  limits: Object.entries(resources?.limits ?? {})
    .map((limit) => limit.join('='))
    .sort(),
});

function checkWaitForMaster(what: string, [init], master) {
  same(`image of init-pytorch in ${what}`, init.image, 'alpine:3.10');
  same(`resources of init-pytorch in ${what}`, init.resources, {
    requests: { cpu: '50m', memory: '10Mi' },
    limits: { cpu: '100m', memory: '20Mi' },
  });
  const inputs = JSON.stringify([init.command, init.args, init.env]);
  assert(inputs.includes(master.name), `init-pytorch in ${what} does not name ${master.name}`);
}

function checkPod(job, replica, { metadata, spec }) {
  const what = `Pod ${replica.name}`;
  const { template, type, restartPolicy } = replica;
  same(`labels of ${what}`, without(metadata.labels, OURS), {
    ...template.metadata?.labels,
    ...labelsOf(job, replica),
    ...(leads(job, replica) && { [`${P}job-role`]: 'master' }),
  });
  const annotations = {
    'kubectl.kubernetes.io/default-container': template.spec.containers[0].name,
    ...template.metadata?.annotations,
  };
  same(`annotations of ${what}`, without(metadata.annotations, OURS), annotations);
  const policy = restartPolicy === 'ExitCode' ? 'Never' : restartPolicy;
  same(`restartPolicy of ${what}`, spec.restartPolicy, policy);

  const [written, ...others] = template.spec.containers;
  assert.equal(others.length, 0, 'no expectation is written for a second container');
  const sleeps = job.kind === 'MPIJob' && type === 'worker' && !written.command;
  const expected = {
    ...written,
    ...(sleeps && { command: ['sleep'], args: ['365d'] }),
    env: [...(written.env ?? []), ...addedEnv(job, replica)],
    ports: replica.ports,
  };
  same(`containers of ${what}`, spec.containers.map(programOf), [programOf(expected)]);
  for (const mount of written.volumeMounts ?? []) {
    const found = spec.containers[0].volumeMounts.find(({ name }) => name === mount.name);
    same(`mount ${mount.name} of ${what}`, found, mount);
  }

  const [master] = ofType(job, 'master');
  const waits = job.kind === 'PyTorchJob' && type === 'worker' && master;
  same(`init containers of ${what}`, spec.initContainers?.map(({ name }) => name) ?? [], [
    ...(waits ? ['init-pytorch'] : []),
    ...(type === 'launcher' ? ['kubectl-delivery'] : []),
  ]);
  if (waits) checkWaitForMaster(what, spec.initContainers, master);
}

function checkService(job, replica, { metadata, spec }) {
  const labels = labelsOf(job, replica);
  same(
    `Service ${replica.name}`,
    {
      labels: without(metadata.labels, OURS),
      selector: spec.selector,
      clusterIP: spec.clusterIP,
      ports: spec.ports.map(({ name, port }) => [name, port]),
      publishesUnready: spec.publishNotReadyAddresses ?? false,
    },
    {
      labels,
      selector: labels,
      clusterIP: 'None',
      ports: replica.ports.map(({ name, containerPort }) => [name, containerPort]),
      // Ours alone: workers must find a master that is not Ready.
      publishesUnready: job.kind === 'PyTorchJob' && replica.type === 'master',
    },
  );
}

function checkAutoscalers(job, autoscalers) {
  const { apiVersion, kind, metadata, spec } = job;
  const { minReplicas, maxReplicas, metrics } = spec.elasticPolicy ?? {};
  checkOwned(job, 'HPAs', autoscalers, metrics ? [metadata.name] : []);
  if (!metrics) return;
  const scaleTargetRef = { apiVersion, kind, name: metadata.name };
  same('the HPA', autoscalers[0].spec, { scaleTargetRef, minReplicas, maxReplicas, metrics });
}

export function checkChildren(job, { pods, services, autoscalers }) {
  const replicas = replicasOf(job);
  const served = job.kind === 'MPIJob' ? [] : replicas;
  const names = (some) => some.map(({ name }) => name);
  checkOwned(job, 'Pods', pods, names(replicas));
  checkOwned(job, 'Services', services, names(served));
  for (const replica of replicas) checkPod(job, replica, named(pods, replica.name));
  for (const replica of served) checkService(job, replica, named(services, replica.name));
  checkAutoscalers(job, autoscalers);
}
