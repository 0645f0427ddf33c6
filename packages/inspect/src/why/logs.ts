import { isDeleting, Pod, timestamp, trueCondition } from '@headway-k8s/core';
import { hasCode, messageOf } from '@headway-k8s/core/internal';
import { defaultContainer } from '../objects/pods.js';
import { timeOf } from '../cluster/ref.js';
import { lastDrawn } from '../cluster/text.js';
import type { Diagnosis } from './diagnosis.js';
import { type PodSummary } from './report.js';

/** A timeout for logs, since a Node that has stopped answering would delay the report much longer. */
const TIMEOUT_MS = 5000;
const LAST_LINES = 5;
const MAX_LINE_LENGTH = 300;
const MAX_BYTES = 2 ** 20;
/** Each log costs a request through the API server to a Node. */
const MAX_LOGS = 64;
/** A connection for each log would cost more in handshakes than it saves. */
const READERS = 8;

/** Undefined if it cannot be read. */
async function tail(
  diagnosis: Diagnosis,
  { metadata }: Pod,
  query: Readonly<Record<string, string | number | boolean>>,
  signal = AbortSignal.timeout(TIMEOUT_MS),
): Promise<string[] | undefined> {
  const { client } = diagnosis.connection;
  try {
    const lines = [];
    const bounded = { ...query, limitBytes: MAX_BYTES };
    for await (const line of client.lines(Pod, metadata, 'log', bounded, { signal }))
      lines.push(line);
    return lines;
  } catch (error) {
    diagnosis.unseen.add(
      hasCode(error, 403)
        ? `pods/log in ${metadata.namespace ?? ''}: forbidden`
        : signal.aborted
          ? `some logs: no answer in ${TIMEOUT_MS / 1000} s`
          : `the log of Pod ${metadata.name}: ${messageOf(error)}`,
    );
    return undefined;
  }
}

export async function lastLines(
  diagnosis: Diagnosis,
  pod: Pod,
  container: string,
  previous = false,
): Promise<string[]> {
  const lines = await tail(diagnosis, pod, { container, previous, tailLines: LAST_LINES });
  return (lines ?? []).map((line) => lastDrawn(line).slice(0, MAX_LINE_LENGTH));
}

async function silentSince(
  diagnosis: Diagnosis,
  pod: Pod,
  deadline: AbortSignal,
): Promise<string | undefined> {
  const container = defaultContainer(pod);
  const status = pod.status?.containerStatuses?.find(({ name }) => name === container);
  const startedAt = status?.state?.running?.startedAt;
  if (!container || !startedAt) return undefined;
  const lines = await tail(diagnosis, pod, { container, tailLines: 1, timestamps: true }, deadline);
  const time = lines && timeOf(lines.at(-1)?.split(' ', 1)[0] ?? startedAt);
  return time ? timestamp(time) : undefined;
}

export function summaryOf(pod: Pod): PodSummary {
  const phase = isDeleting(pod) ? 'Terminating' : (pod.status?.phase ?? 'Pending');
  return { name: pod.metadata.name, phase, node: pod.spec.nodeName };
}

/** Ready Pods are asked first, as an unready one may be on a Node that does not answer. */
export async function withSilences(
  diagnosis: Diagnosis,
  pods: readonly Pod[],
): Promise<PodSummary[]> {
  const unready = (pod: Pod) => Number(!trueCondition(pod.status?.conditions, 'Ready'));
  const running = pods.filter((pod) => summaryOf(pod).phase === 'Running');
  const asked = new Set(running.sort((a, b) => unready(a) - unready(b)).slice(0, MAX_LOGS));
  if (running.length > MAX_LOGS) {
    diagnosis.warnings.add(
      `The logs of ${MAX_LOGS} of its ${running.length} running Pods were read.`,
    );
  }
  const silences = new Map<Pod, string | undefined>();
  const left = asked.values();
  const deadline = AbortSignal.timeout(TIMEOUT_MS);
  const read = async () => {
    for (const pod of left) silences.set(pod, await silentSince(diagnosis, pod, deadline));
  };
  await Promise.all(Array.from({ length: READERS }, read));
  return pods.map((pod) => ({ ...summaryOf(pod), silentSince: silences.get(pod) }));
}
