import { setTimeout as sleep } from 'node:timers/promises';
import type { Kind, KubeObject } from '@headway-k8s/core';
import { UserError } from '@headway-k8s/core/runtime';
import { resultOfAny } from '../inspect/job-state.js';
import { podsOf, podSourceOn } from '../inspect/pods.js';
import { readOnce, type Watcher } from '../inspect/reader.js';
import { remark } from '../inspect/terminal.js';
import { LogCursor } from '../run/log-cursor.js';
import { PodLogs } from '../run/pod-logs.js';
import { sinceTimeOf, type Reading } from './backlog.js';
import { chosenContainers, labelOf } from './containers.js';

/** Where each log that has been printed so far left off, by Pod UID and container. */
export type Cursors = ReadonlyMap<string, LogCursor>;

export const cursorKey = ({ metadata }: KubeObject, container: string) =>
  `${metadata.uid}/${container}`;

const TICK_MS = 100;
const LAST_LOGS_MS = 10_000;

/** Follows the job's Pods, present and to come, until it has ended or is gone. */
export async function followLogs(
  reading: Reading,
  { kind, object }: { readonly kind: Kind; readonly object: KubeObject },
  cursors: Cursors,
  watcher: Watcher,
): Promise<void> {
  const { connection, options, terminal, print } = reading;
  const { name, namespace, uid } = object.metadata;
  const { signal } = terminal;
  const sinceTime = sinceTimeOf(reading);
  const logs = new PodLogs(
    connection.client,
    { say: (text) => remark(terminal, text), log: print },
    {
      mostStreams: options.maxLogRequests,
      keepsStamps: true,
      containersOf: (pod) => chosenContainers(pod, options),
      labelOf,
      cursorFor: (pod, container) =>
        cursors.get(cursorKey(pod, container)) ?? LogCursor.from(sinceTime),
    },
  );
  const said = new Set<string>();
  const onUnseen = (what: string) => {
    if (!said.has(what)) remark(terminal, `Could not see ${what}`);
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
    if (logs.isBehind) remark(terminal, 'Some logs were not read to their end.');
  } finally {
    logs.stop();
  }
}
