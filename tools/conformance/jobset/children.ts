// The children that upstream's contract promises for a manifest. It imports nothing of the operator.
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { ownerOf, same, without } from '../compare.js';

export const P = 'jobset.sigs.k8s.io/';

const ADDED_BY_OTHERS = /headway\.dev\/|^batch\.kubernetes\.io\/|^(controller-uid|job-name)$/;

const subdomainOf = ({ metadata, spec }) => spec.network?.subdomain ?? metadata.name;

function claimsOf({ metadata, spec }) {
  return (spec.volumeClaimPolicies ?? []).flatMap(({ templates, retentionPolicy }) =>
    templates.map((template) => ({
      template,
      name: `${template.metadata.name}-${metadata.name}`,
      owned: retentionPolicy?.whenDeleted !== 'Retain',
    })),
  );
}

function seatsOf({ metadata, spec }) {
  return spec.replicatedJobs.flatMap((replicated) =>
    Array.from({ length: replicated.replicas ?? 1 }, (_, index) => ({
      name: `${metadata.name}-${replicated.name}-${index}`,
      group: replicated.groupName ?? 'default',
      replicated,
      index,
    })),
  );
}

function keysOf(jobSet, name: string, [restarts, ownRestarts]) {
  const { metadata, spec } = jobSet;
  const seats = seatsOf(jobSet);
  const seat = seats.find((candidate) => candidate.name === name);
  const group = seats.filter((other) => other.group === seat.group);
  const { replicatedJob, jobIndex = 0, podIndex = 0 } = spec.coordinator ?? {};
  const keys = {
    'jobset-name': metadata.name,
    'jobset-uid': metadata.uid,
    'replicatedjob-name': seat.replicated.name,
    'replicatedjob-replicas': seat.replicated.replicas ?? 1,
    'job-index': seat.index,
    'global-replicas': seats.length,
    'job-global-index': seats.indexOf(seat),
    'group-name': seat.group,
    'group-replicas': group.length,
    'job-group-index': group.indexOf(seat),
    'job-key': createHash('sha1').update(`${metadata.namespace}/${name}`).digest('hex'),
    'restart-attempt': restarts,
    'job-restart-attempt': ownRestarts,
    ...(replicatedJob && {
      coordinator: `${metadata.name}-${replicatedJob}-${jobIndex}-${podIndex}.${subdomainOf(jobSet)}`,
    }),
  };
  return Object.fromEntries(Object.entries(keys).map(([key, value]) => [P + key, String(value)]));
}

function checkMetadata(what: string, actual, template, keys, extraLabels = {}) {
  const labels = { ...template.metadata?.labels, ...keys, ...extraLabels };
  same(`labels of ${what}`, without(actual.labels, ADDED_BY_OTHERS), labels);
  const annotations = { ...template.metadata?.annotations, ...keys };
  same(`annotations of ${what}`, without(actual.annotations, ADDED_BY_OTHERS), annotations);
}

/** What a container runs, less the API server's default and the Job controller's variable. */
const programOf = ({ name, image, command, args, env = [] }) => ({
  name,
  image,
  command,
  args,
  env: env
    .filter((variable) => variable.name !== 'JOB_COMPLETION_INDEX')
    .map((variable) => [variable.name, variable.value, variable.valueFrom?.fieldRef?.fieldPath]),
});

function checkPod(jobSet, job, template, keys, pod) {
  const what = `Pod ${pod.metadata.name}`;
  const index = pod.metadata.annotations['batch.kubernetes.io/job-completion-index'];
  checkMetadata(what, pod.metadata, template, keys, { [`${P}priority`]: '0' });
  same(
    `containers of ${what}`,
    pod.spec.containers.map(programOf),
    template.spec.containers.map(programOf),
  );
  same(
    `restartPolicy of ${what}`,
    pod.spec.restartPolicy,
    template.spec.restartPolicy ?? 'OnFailure',
  );
  same(
    `address of ${what}`,
    `${pod.spec.hostname}.${pod.spec.subdomain}`,
    `${job.metadata.name}-${index}.${subdomainOf(jobSet)}`,
  );

  const mounted = template.spec.containers.flatMap(({ volumeMounts = [] }) =>
    volumeMounts.map(({ name }) => name),
  );
  same(
    `claims of ${what}`,
    (pod.spec.volumes ?? [])
      .filter((volume) => volume.persistentVolumeClaim)
      .map((volume) => [volume.name, volume.persistentVolumeClaim.claimName]),
    claimsOf(jobSet)
      .map((claim) => [claim.template.metadata.name, claim.name])
      .filter(([volume]) => mounted.includes(volume)),
  );
}

/** `jobs` and `pods` are all that were ever created, in order. */
export function checkJobs(jobSet, { jobs, pods }, attemptsOf) {
  const seats = seatsOf(jobSet);
  const expectedNames = seats.flatMap(({ name }) => attemptsOf(name).map(() => name));
  same('Jobs created', jobs.map(({ metadata }) => metadata.name).sort(), expectedNames.sort());

  for (const {
    name,
    replicated: { template },
  } of seats) {
    for (const [turn, job] of jobs.filter(({ metadata }) => metadata.name === name).entries()) {
      const keys = keysOf(jobSet, name, attemptsOf(name)[turn]);
      checkMetadata(`Job ${name}`, job.metadata, template, keys);
      const { parallelism = 1, completions = 1, completionMode = 'Indexed' } = template.spec;
      same(
        `owner, size and mode of Job ${name}`,
        [
          ownerOf(job),
          job.spec.parallelism,
          job.spec.completions,
          job.spec.completionMode,
          job.spec.suspend,
        ],
        [jobSet.metadata.uid, parallelism, completions, completionMode, false],
      );
      const own = pods.filter((pod) => ownerOf(pod) === job.metadata.uid);
      assert(own.length >= parallelism, `Job ${name} had ${own.length} of ${parallelism} Pods`);
      for (const pod of own) checkPod(jobSet, job, template.spec.template, keys, pod);
    }
  }
}

export function checkServicesAndClaims(jobSet, { services, claims }) {
  const { name, uid } = jobSet.metadata;
  same(
    'Services',
    services.map((service) => {
      const { clusterIP, selector, ports, publishNotReadyAddresses } = service.spec;
      const { name, labels } = service.metadata;
      return {
        name,
        labels,
        owner: ownerOf(service),
        clusterIP,
        selector,
        ports,
        publishNotReadyAddresses,
      };
    }),
    [
      {
        name: subdomainOf(jobSet),
        owner: uid,
        clusterIP: 'None',
        selector: { [`${P}jobset-name`]: name },
        publishNotReadyAddresses: true,
      },
    ],
  );
  same(
    'claims',
    Object.fromEntries(
      claims.map((claim) => [
        claim.metadata.name,
        [claim.metadata.labels, ownerOf(claim), claim.spec.resources],
      ]),
    ),
    Object.fromEntries(
      claimsOf(jobSet).map(({ template, owned, name: claim }) => [
        claim,
        [
          { ...template.metadata.labels, [`${P}jobset-name`]: name },
          owned ? uid : undefined,
          template.spec.resources,
        ],
      ]),
    ),
  );
}

/** Replays every change to the Jobs, to see that none was created before what it waits for. */
export function checkOrder(jobSet, changes) {
  const { replicatedJobs, startupPolicy } = jobSet.spec;
  const seats = seatsOf(jobSet);
  const latest = new Map();
  const hasReached = (job, status) =>
    job?.status.conditions?.some(({ type }) => type === 'Complete') ||
    (status === 'Ready' && job?.status.ready >= job?.spec.parallelism);

  for (const { type, object: job } of changes) {
    latest.set(job.metadata.name, job);
    if (type !== 'ADDED') continue;
    const { replicated } = seats.find(({ name }) => name === job.metadata.name);
    const earlier = replicatedJobs.slice(0, replicatedJobs.indexOf(replicated));
    const awaited =
      startupPolicy?.startupPolicyOrder === 'InOrder'
        ? earlier.map(({ name }) => ({ name, status: 'Ready' }))
        : (replicated.dependsOn ?? []);
    for (const { name, status } of awaited) {
      for (const seat of seats.filter((other) => other.replicated.name === name)) {
        const message = `Job ${job.metadata.name} was created before ${seat.name} was ${status}`;
        assert(hasReached(latest.get(seat.name), status), message);
      }
    }
  }
}
