import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { ConfigMap, defineKind, PersistentVolumeClaim, Pod } from '@headway-k8s/core';
import { Service, ServiceAccount } from '@headway-k8s/core';
import { eventually, podScript } from '@headway-k8s/testing';
import type { World } from '../../../e2e/harness/world.js';
import { record } from '../../../e2e/harness/record.js';
import { same } from '../compare.js';
import type { Play, Suite } from '../suite.js';
import { checkChildren } from './children.js';
import { checkMpi } from './mpi.js';
import { replicasOf } from './replicas.js';
import { STORIES, STRAY_TEMPLATE_FIELDS, type Story } from './samples.js';
import { checkRunning, checkSucceeded } from './status.js';

/** All samples run at once, on whatever machine this is. */
const PATIENCE_MS = 90_000;
/** Ours alone: without a `cleanPodPolicy`, Pods with nothing left to do go after this long. */
export const LINGER_MS = 30_000;

/** Once the job has succeeded. A rank that trains may still be saving its work. */
const hasNothingToDo = ({ kind }, { type }) =>
  kind === 'MPIJob' ? type === 'worker' : ['ps', 'server'].includes(type);

const kindOf = (group: string, version: string, kind: string) =>
  defineKind({ group, version, kind, plural: `${kind.toLowerCase()}s`, namespaced: true });

const CHILDREN = {
  pods: Pod,
  services: Service,
  autoscalers: kindOf('autoscaling', 'v2', 'HorizontalPodAutoscaler'),
};
const MPI_CHILDREN = {
  pods: Pod,
  configMaps: ConfigMap,
  accounts: ServiceAccount,
  roles: kindOf('rbac.authorization.k8s.io', 'v1', 'Role'),
  bindings: kindOf('rbac.authorization.k8s.io', 'v1', 'RoleBinding'),
};

async function listAll({ client }: World, namespace: string, kinds) {
  const lists = Object.entries(kinds).map(async ([key, kind]) => [
    key,
    (await client.list(kind, { namespace })).items,
  ]);
  return Object.fromEntries(await Promise.all(lists));
}

/** The claims that a job mounts but does not create. */
export function claimsOf(job) {
  const names = replicasOf(job)
    .flatMap(({ template }) => template.spec.volumes ?? [])
    .flatMap((volume) => volume.persistentVolumeClaim?.claimName ?? []);
  return [...new Set(names)].map((name) => ({
    apiVersion: 'v1',
    kind: 'PersistentVolumeClaim',
    metadata: { namespace: job.metadata.namespace, name },
    spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
  }));
}

/** The job in a new namespace, with its claims. */
async function prepare(world: World, documents) {
  assert.equal(documents.length, 1, 'expected one document');
  const namespace = await world.namespace();
  const job = { ...documents[0], metadata: { ...documents[0].metadata, namespace } };
  for (const claim of claimsOf(job)) await world.client.create(PersistentVolumeClaim, claim);
  return job;
}

/** Strict, as `kubectl apply` is, so that a field which the CRD lacks is refused. Gives the uid. */
async function submit({ cluster }: World, job): Promise<string> {
  const path = `/apis/${job.apiVersion}/namespaces/${job.metadata.namespace}/${job.kind.toLowerCase()}s`;
  const creation = promisify(execFile)(cluster.kubectl, [
    `--kubeconfig=${cluster.kubeconfig}`,
    'create',
    `--raw=${path}?fieldValidation=Strict`,
    '--filename=-',
  ]);
  creation.child.stdin.end(JSON.stringify(job));
  return JSON.parse((await creation).stdout).metadata.uid;
}

async function checkCleanUp(world: World, job, exited: string[], completionTime: string, changes) {
  const policy = job.spec.runPolicy?.cleanPodPolicy ?? job.spec.cleanPodPolicy;
  const lingerEnds = Date.parse(completionTime) + LINGER_MS;
  const all = replicasOf(job).map(({ name }) => name);
  const goes = (replica) =>
    !exited.includes(replica.name) &&
    (policy ? policy === 'Running' : hasNothingToDo(job, replica));
  const kept = replicasOf(job)
    .filter((replica) => !goes(replica))
    .map(({ name }) => name)
    .sort();
  const namesOf = (objects) => objects.map(({ metadata }) => metadata.name).sort();

  // What is kept must outlast the moment at which the rest goes by default.
  await sleep(Math.max(0, lingerEnds + 3000 - Date.now()));
  await eventually(async () => {
    const { pods, services } = await listAll(world, job.metadata.namespace, CHILDREN);
    same('the Pods left', namesOf(pods), kept);
    if (policy) same('the Services left', namesOf(services), job.kind === 'MPIJob' ? [] : kept);
  }, PATIENCE_MS);

  const made = changes.filter(({ type }) => type === 'ADDED').map(({ object }) => object);
  same('the Pods ever made', namesOf(made), all.toSorted());
  const firstDeletion = changes.find(({ object }) => object.metadata.deletionTimestamp);
  if (firstDeletion) {
    const when = firstDeletion.seenAt < lingerEnds ? 'at once' : 'after lingering';
    same('when Pods were deleted', when, policy ? 'at once' : 'after lingering');
  }
  return `${kept.length} of ${all.length} Pods kept`;
}

const tell =
  ({ notEnough = [], decides }: Story): Play =>
  async (world, documents) => {
    const { client } = world;
    // Expectations come from the manifest as written, not as the server stored it.
    const job = await prepare(world, documents);
    const { name, namespace } = job.metadata;
    const kind = kindOf('kubeflow.org', 'v1', job.kind);
    const exited: string[] = [];

    const statusPasses = (check) =>
      eventually(async () => {
        const { status = {} } = await world.read(kind, job.metadata);
        check(job, status, exited);
        return status;
      }, PATIENCE_MS);
    const childrenPass = (check, kinds) =>
      eventually(async () => check(job, await listAll(world, namespace, kinds)), PATIENCE_MS);
    const exit = (suffix: string) => {
      exited.push(`${name}-${suffix}`);
      const metadata = { annotations: podScript({ runFor: '0', exitCode: 0 }) };
      return client.patch(Pod, { namespace, name: exited.at(-1) }, { metadata });
    };

    const podLog = await record(client, Pod, namespace);
    try {
      job.metadata.uid = await submit(world, job);
      await statusPasses(checkRunning);
      await childrenPass(checkChildren, CHILDREN);
      if (job.kind === 'MPIJob') await childrenPass(checkMpi, MPI_CHILDREN);

      await Promise.all(notEnough.map(exit));
      await statusPasses(checkRunning);
      await exit(decides);
      const { completionTime } = await statusPasses(checkSucceeded);
      const left = await checkCleanUp(world, job, exited, completionTime, podLog.changes);
      return { result: 'pass', detail: `${job.kind} Succeeded with ${decides}, ${left}` };
    } finally {
      await podLog.stop();
    }
  };

const refusedFor =
  (field: string): Play =>
  async (world, documents) => {
    const refusal = `unknown field "${field}"`;
    await assert.rejects(submit(world, await prepare(world, documents)), ({ stderr }) =>
      stderr.includes(refusal),
    );
    return { result: 'pass', detail: `refused, as upstream does: ${refusal}` };
  };

export const trainingSuite: Suite = {
  name: 'training',
  flags: [],
  nodes: [{ name: 'node-1', capacity: { 'nvidia.com/gpu': '64' } }],
  plays: new Map(
    Object.entries(STORIES).map(([file, story]) => {
      const field = STRAY_TEMPLATE_FIELDS[file];
      return [file, field ? refusedFor(field) : tell(story)];
    }),
  ),
};
