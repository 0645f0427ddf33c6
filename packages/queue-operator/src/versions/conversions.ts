// This folder converts between v1beta1 and the stored v1beta2, as Kueue's conversion webhook does.
// A field that is not named here is the same in both.
import { ClusterQueue, LocalQueue, Workload } from '@headway-k8s/api';
import type { Conversion } from '@headway-k8s/core';
import { toDomains, toSlices } from '../model/topology/assignment.js';

type Fields = Record<string, unknown>;

const fieldsOf = (value: unknown): Fields => (value ?? {}) as Fields;

/** Removes a field, and returns its value. */
function take(fields: Fields, name: string): unknown {
  const value = fields[name];
  Reflect.deleteProperty(fields, name);
  return value;
}

function rename(part: unknown, from: string, to: string): void {
  const value = take(fieldsOf(part), from);
  if (value !== undefined && value !== '') fieldsOf(part)[to] = value;
}

const PRIORITY_SOURCES = [
  {
    source: 'kueue.x-k8s.io/workloadpriorityclass',
    group: 'kueue.x-k8s.io',
    kind: 'WorkloadPriorityClass',
  },
  { source: 'scheduling.k8s.io/priorityclass', group: 'scheduling.k8s.io', kind: 'PriorityClass' },
];
const PAST_TIME = [
  'accumulatedPastExexcutionTimeSeconds',
  'accumulatedPastExecutionTimeSeconds',
] as const;

function convertTopologyAssignments(
  status: unknown,
  convert: (assignment: Fields) => object,
): void {
  const { podSetAssignments = [] } = fieldsOf(fieldsOf(status)['admission']);
  for (const assignment of podSetAssignments as Fields[]) {
    assignment['topologyAssignment'] &&= convert(fieldsOf(assignment['topologyAssignment']));
  }
}

const workloads: Conversion = {
  kind: Workload,
  earlierVersion: 'v1beta1',
  upgrade({ spec: given, status }) {
    const spec = fieldsOf(given);
    const name = take(spec, 'priorityClassName');
    const source = take(spec, 'priorityClassSource');
    const known = PRIORITY_SOURCES.find((one) => one.source === source);
    if (known && name) spec['priorityClassRef'] = { group: known.group, kind: known.kind, name };
    rename(status, PAST_TIME[0], PAST_TIME[1]);
    convertTopologyAssignments(status, toSlices);
  },
  downgrade({ spec, status }) {
    const { kind, name } = fieldsOf(take(fieldsOf(spec), 'priorityClassRef'));
    const known = PRIORITY_SOURCES.find((one) => one.kind === kind);
    if (known)
      Object.assign(fieldsOf(spec), { priorityClassName: name, priorityClassSource: known.source });
    rename(status, PAST_TIME[1], PAST_TIME[0]);
    convertTopologyAssignments(status, toDomains);
  },
};

const clusterQueues: Conversion = {
  kind: ClusterQueue,
  earlierVersion: 'v1beta1',
  upgrade({ spec: given }) {
    const spec = fieldsOf(given);
    rename(spec, 'cohort', 'cohortName');
    const names = (take(spec, 'admissionChecks') ?? []) as string[];
    if (names.length > 0) {
      // Kueue's own CRD lets both fields in, and then no check may be lost.
      const { admissionChecks: others = [] } = fieldsOf(spec['admissionChecksStrategy']);
      const rest = (others as { name: string }[]).filter(({ name }) => !names.includes(name));
      spec['admissionChecksStrategy'] = {
        admissionChecks: [...[...new Set(names)].map((name) => ({ name })), ...rest],
      };
    }
    const fungibility = fieldsOf(spec['flavorFungibility']);
    if (fungibility['whenCanBorrow'] === 'Borrow') fungibility['whenCanBorrow'] = 'MayStopSearch';
    if (fungibility['whenCanPreempt'] === 'Preempt')
      fungibility['whenCanPreempt'] = 'MayStopSearch';
  },
  downgrade: ({ spec }) => rename(spec, 'cohortName', 'cohort'),
};

const localQueues: Conversion = {
  kind: LocalQueue,
  earlierVersion: 'v1beta1',
  upgrade: ({ status }) => rename(status, 'flavorUsage', 'flavorsUsage'),
  downgrade: ({ status }) => rename(status, 'flavorsUsage', 'flavorUsage'),
};

export const CONVERSIONS = [workloads, clusterQueues, localQueues];
