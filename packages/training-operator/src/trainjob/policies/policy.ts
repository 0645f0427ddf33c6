// An ML policy tells a TrainJob's nodes how to find each other. It never changes what they request.
import type { MLPolicy, TrainJobSpec } from '@headway-k8s/api';
import { gpusOf, ONE, podRequests } from '@headway-k8s/core';
import type { Container, Draft, FieldError, Manifest, Secret } from '@headway-k8s/core';
import { ancestorOf, containerOf, NODE, TRAINER, upsert } from '@headway-k8s/jobs';
import type { CheckedReplicatedJob, CheckedRuntime } from '@headway-k8s/jobs';
import type { EnvVar, JobSetTemplate } from '@headway-k8s/jobs';

export interface PolicyContext {
  /** The name of the TrainJob, and of its JobSet. */
  readonly name: string;
  readonly spec: TrainJobSpec;
  readonly runtime: CheckedRuntime;
  readonly jobSet: Draft<JobSetTemplate>;
}

export interface Policy {
  readonly field: Exclude<keyof MLPolicy, 'numNodes'>;
  /** Its own variables, which `trainer.env` may not set. */
  readonly reserved?: readonly string[];
  readonly takesNumProcPerNode: boolean;
  /** What it cannot do with a runtime, by the runtime's fields. */
  runtimeErrors?(runtime: CheckedRuntime): FieldError[];
  /** What it cannot do with a job, by the job's fields. */
  errors?(context: PolicyContext): FieldError[];
  /** Edits `context.jobSet`. */
  apply(context: PolicyContext): void;
  configMap?(context: PolicyContext): { name: string; data: Record<string, string> };
  secret?(context: PolicyContext): {
    name: string;
    /** `seed` is random, and enough for any key. */
    content(seed: string): Omit<Manifest<Secret>, 'metadata'>;
  };
}

export const base64 = (text: string) => Buffer.from(text).toString('base64');

export const jobNamed = <Job extends CheckedReplicatedJob>(jobs: readonly Job[], name: string) =>
  jobs.find((one) => one.name === name);

export const trainerAmong = <Job extends CheckedReplicatedJob>(jobs: readonly Job[]) =>
  jobs.find((one) => ancestorOf(one) === TRAINER);

export const podCountOf = ({ replicas = 1, template }: CheckedReplicatedJob) =>
  replicas * (template.spec.parallelism ?? 1);

export const subdomainOf = ({ name, jobSet }: PolicyContext) =>
  jobSet.spec.network?.subdomain || name;

/** The address of one Pod of a replicated job. */
export const hostOf = (context: PolicyContext, replicated: string, job = 0, pod = 0) =>
  `${context.name}-${replicated}-${job}-${pod}.${subdomainOf(context)}`;

export const gpusIn = (container: Container | undefined) =>
  container ? Math.floor(gpusOf({ containers: [container] })) : 0;

export function cpusIn(container: Container): number {
  return Math.ceil(Number(podRequests({ containers: [container] }).get('cpu') ?? 0n) / Number(ONE));
}

/** The trainer's replicated job and container. Undefined if the runtime has no trainer. */
export function trainerOf(context: PolicyContext) {
  const replicated = trainerAmong(context.jobSet.spec.replicatedJobs);
  const container = replicated && containerOf(replicated, NODE);
  if (!container) return undefined;
  const head = hostOf(context, replicated.name);
  return { replicated, container, head, nodes: podCountOf(replicated) };
}

/** A variable whose value is its Pod's index among the nodes. */
export const RANK = Symbol('rank');
export type Variables = Readonly<Record<string, string | number | typeof RANK>>;

const INDEX_FIELD = "metadata.annotations['batch.kubernetes.io/job-completion-index']";

/** The job's own variables in `later` stay last, so that they can refer to these as `$(NAME)`. */
export function setVariables(
  container: Draft<Container>,
  variables: Variables,
  later: readonly { readonly name: string }[] = [],
): void {
  const env = Object.entries(variables).map(([name, value]): Draft<EnvVar> => {
    if (value === RANK) return { name, valueFrom: { fieldRef: { fieldPath: INDEX_FIELD } } };
    return { name, value: String(value) };
  });
  const own = container.env ?? [];
  const end = own.findLastIndex(({ name }) => !later.some((one) => one.name === name)) + 1;
  container.env = upsert(upsert(own.slice(0, end), env, 'name'), own.slice(end), 'name');
}

export const RENDEZVOUS_PORT = 29_500;

export function openRendezvousPort(container: Draft<Container>): void {
  const ports = (container.ports ??= []);
  if (!ports.some(({ containerPort }) => containerPort === RENDEZVOUS_PORT))
    ports.push({ containerPort: RENDEZVOUS_PORT });
}
