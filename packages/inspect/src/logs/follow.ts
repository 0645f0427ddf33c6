import { setTimeout as sleep } from 'node:timers/promises';
import type { Kind, KubeObject } from '@headway-k8s/core';
import { UserError } from '@headway-k8s/core/runtime';
import { resultOfAny } from '../objects/job-state.js';
import { podsOf, podSourceOn } from '../objects/pods.js';
import { readOnce, type Watcher } from '../cluster/reader.js';
import { LogCursor } from './log-cursor.js';
import { PodLogs } from './pod-logs.js';
import { sinceTimeOf } from './backlog.js';
import { chosenContainers, labelOf } from './containers.js';
import type { LogRequest } from './request.js';

/** Where each log that has been read so far left off, by Pod UID and container. */
export type Cursors = ReadonlyMap<string, LogCursor>;

export const cursorKey = ({ metadata }: KubeObject, container: string) =>
  `${metadata.uid}/${container}`;

const TICK_MS = 100;
const LAST_LOGS_MS = 10_000;

/** Follows the job's Pods, present and to come, until it has ended or is gone. */
export async function followLogs(
  request: LogRequest,
  { kind, object }: { readonly kind: Kind; readonly object: KubeObject },
  cursors: Cursors,
  watcher: Watcher,
): Promise<void> {
  const { connection, query, sink, signal } = request;
  const { name, namespace, uid } = object.metadata;
  const sinceTime = sinceTimeOf(request);
  const logs = new PodLogs(connection.client, sink, {
    maxStreams: query.maxLogRequests,
    containersOf: (pod) => chosenContainers(pod, query),
    labelOf,
    cursorFor: (pod, container) =>
      cursors.get(cursorKey(pod, container)) ?? LogCursor.from(sinceTime),
  });
  const said = new Set<string>();
  const onUnseen = (what: string) => {
    if (!said.has(what)) sink.note(`Could not see ${what}`);
    said.add(what);
  };
  let job = object;
  const watched = podSourceOn(connection, watcher, onUnseen);
  const stopped = AbortSignal.any([signal, logs.refused]);

  try {
    while (!stopped.aborted) {
      const fields = { 'metadata.name': name };
      const { found, unseen } = await watcher.list(kind, { namespace, fields });
      if (unseen) onUnseen(unseen);
      const current = found.find(({ metadata }) => metadata.uid === uid);
      job = current ?? job;
      if (resultOfAny(job) || (!current && !unseen)) break;
      logs.update(await podsOf(watched, job));
      await watcher.changed(stopped);
    }
    if (signal.aborted) return;
    // The watch on its Pods may be behind the one on the job.
    logs.update(await podsOf(podSourceOn(connection, readOnce(connection), onUnseen), job));
    const leaveAt = Date.now() + LAST_LOGS_MS;
    do await sleep(TICK_MS);
    while (logs.isBehind && Date.now() < Math.max(leaveAt, logs.lastLineAt + LAST_LOGS_MS));
    if (logs.refused.aborted) throw new UserError(`pods/log in ${namespace ?? ''}: forbidden`);
    if (logs.isBehind) sink.note('Some logs were not read to their end.');
  } finally {
    logs.stop();
  }
}
