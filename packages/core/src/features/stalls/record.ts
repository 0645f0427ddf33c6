// The annotation in which a job's stalls are recorded. A job that has had no trouble has none.
import Type, { type Static } from 'typebox';
import { patch, type Write, type WriteOptions } from '../../decision/plan.js';
import type { Kind } from '../../objects/kind.js';
import { sameJson } from '../../objects/merge-patch.js';
import type { KubeObject } from '../../objects/object.js';
import { ownAnnotation } from '../../objects/own-annotation.js';

const ANNOTATION = 'stall.headway.dev/record';

const { Optional } = Type;
const text = Type.String();
/** Milliseconds, since the epoch if it is a time. */
const ms = Type.Number({ minimum: 0, maximum: 1e14 });

const Evidence = Type.Object({
  pod: text,
  podUid: text,
  node: Optional(text),
  container: Optional(text),
  exitCode: Optional(Type.Integer()),
  reason: Optional(text),
  message: Optional(text),
  at: ms,
});
export type Evidence = Static<typeof Evidence>;

export const MAX_FAULT_NODES = 16;

// The queue copies a fault into an object that all tenants share, so each part is bounded.
const name = Type.String({ maxLength: 253 });
const faultNodes = (faults: number) =>
  Type.Array(name, { maxItems: faults * MAX_FAULT_NODES, uniqueItems: true });
const Fault = Type.Object({
  pod: name,
  /** More than one if the attempt failed on them all at once. */
  nodes: faultNodes(1),
  reason: name,
  exitCode: Optional(Type.Integer({ minimum: -(2 ** 31), maximum: 2 ** 31 - 1 })),
  usesGpu: Optional(Type.Boolean()),
  startedAt: ms,
  at: ms,
});
export type Fault = Static<typeof Fault>;

const take = Type.Enum(['Fail', 'Suspend', 'Retry']);

const Action = Type.Object({
  take,
  reason: text,
  message: text,
  at: ms,
  /** Set while the action is decided but not yet carried out. */
  pending: Optional(Type.Boolean()),
  /** The UID of the Pod that is kept for its log. */
  keeps: Optional(text),
  /** Set if the job has run again since this action suspended it. */
  resumed: Optional(Type.Boolean()),
});
export type Action = Static<typeof Action>;

const Schema = Type.Object({
  version: Type.Literal(1),
  uid: text,
  /** The current stall. For a silent job, `logs` tells this silence from a later one. */
  stall: Optional(
    Type.Object({
      reason: text,
      since: ms,
      /** The creation time of the newest Pods in which a leader saw the stall continue. */
      seenTo: Optional(ms),
      reported: Optional(Type.Boolean()),
      logs: Optional(text),
      /** The coming action, for `headway why`, which cannot see the policy. */
      due: Optional(Type.Object({ take, at: ms })),
    }),
  ),
  /** By reason, the length of the job's earlier stalls since it was last healthy or acted on. */
  spent: Optional(Type.Record(text, ms)),
  /** When the last stall ended. No later stall is counted from before this. */
  countedTo: Optional(ms),
  retries: Optional(Type.Integer({ minimum: 0 })),
  /** The Nodes that the job's new Pods must avoid. */
  avoid: Optional(Type.Array(text)),
  /** The last action taken. */
  action: Optional(Action),
  evidence: Optional(Evidence),
  /** The last failure or stall for which a Node may be to blame. */
  fault: Optional(Fault),
  /** The Nodes of the last two faults. New Pods prefer others, and never use the `required` ones. */
  keepOff: Optional(Type.Object({ nodes: faultNodes(2), required: faultNodes(1) })),
  /** The latest run of failures in quick succession. `gapMs` is the time between the last two. */
  failures: Optional(
    Type.Object({ count: Type.Integer({ minimum: 1 }), first: ms, last: ms, gapMs: ms }),
  ),
});
export type StallRecord = Readonly<Omit<Static<typeof Schema>, 'version' | 'uid'>>;

export function stallRecordOf(job: KubeObject): StallRecord {
  const { version, uid, ...record } = ownAnnotation(job, ANNOTATION, Schema) ?? {};
  return record;
}

export const recordedFaultOf = (job: KubeObject): Fault | undefined => stallRecordOf(job).fault;

export function storeRecord(
  kind: Kind,
  job: KubeObject,
  record: StallRecord,
  options: WriteOptions = {},
): Write[] {
  if (sameJson(record, stallRecordOf(job))) return [];
  const value = JSON.stringify({ version: 1, uid: job.metadata.uid, ...record });
  const edit = ({ metadata }: { metadata: { annotations?: Record<string, string> } }) => {
    metadata.annotations = { ...metadata.annotations, [ANNOTATION]: value };
    if (sameJson(record, {})) Reflect.deleteProperty(metadata.annotations, ANNOTATION);
  };
  return [patch(kind, job, edit, options)];
}

export function whileRunning(record: StallRecord): StallRecord {
  const { action } = record;
  return action?.take === 'Suspend' ? { ...record, action: { ...action, resumed: true } } : record;
}

/** Ends the current stall, and adds its length to `spent`. */
export function withStallEnded(record: StallRecord, now: number): StallRecord {
  const { stall, spent = {} } = record;
  if (!stall) return record;
  const length = (spent[stall.reason] ?? 0) + Math.max(0, now - stall.since);
  return {
    ...record,
    stall: undefined,
    spent: { ...spent, [stall.reason]: length },
    countedTo: now,
  };
}
