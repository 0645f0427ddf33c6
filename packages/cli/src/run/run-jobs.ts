import { CustomResourceDefinition, Namespace, type Kind, type KubeObject } from '@headway-k8s/core';
import type { ApiClient } from '@headway-k8s/core/runtime';
import { Applier, type Placed } from '../manifests/applier.js';
import { titleOf, type FileObject } from '../manifests/read.js';
import type { Screen } from '../terminal/screen.js';
import { counted } from '../terminal/text.js';
import { marked, predecessorOf, removeEarlier, type Predecessor } from './earlier-runs.js';
import { follow } from './follow.js';
import { isJob, JOB_KIND_NAMES } from './job-kinds.js';
import { Observer } from './observer.js';
import { PodLogs } from './pod-logs.js';

const isFoundation = ({ object }: FileObject) =>
  [Namespace.kind, CustomResourceDefinition.kind].includes(object.kind);

/** Applies the objects, jobs last, and follows those. True if every job succeeded. */
export async function runJobs(
  client: ApiClient,
  objects: readonly FileObject[],
  screen: Screen,
  signal: AbortSignal,
): Promise<boolean> {
  const { say } = screen;
  const applier = new Applier(client, say);
  await applier.applyAll(objects.filter(isFoundation));
  await applier.applyAll(objects.filter((entry) => !isFoundation(entry) && !isJob(entry)));

  const entries = (await applier.place(objects.filter(isJob))).map(marked);
  if (entries.length === 0) {
    say(`The files hold no job to wait for (${JOB_KIND_NAMES.join(', ')}).`);
    return true;
  }

  // No job starts, and no earlier one is removed, unless all of them can.
  const predecessors = new Map<Placed, Predecessor | undefined>();
  for (const entry of entries) {
    await applier.checkNew(entry);
    predecessors.set(entry, await predecessorOf(client, entry));
  }

  const observer = new Observer({ client, say });
  const logs = new PodLogs(client, screen);
  try {
    await observer.watch(entries);
    const jobs: { kind: Kind; job: KubeObject }[] = [];
    for (const [entry, earlier] of predecessors) {
      signal.throwIfAborted();
      if (earlier?.action === 'replace') await removeEarlier(client, entry, earlier.job, say);
      const isRunning = earlier?.action === 'follow';
      const job = isRunning ? earlier.job : await applier.create(entry);
      say(`${titleOf(job)}: ${isRunning ? 'following the one from an earlier run' : 'created'}`);
      jobs.push({ kind: entry.kind, job });
    }

    const succeeded = await follow({ jobs, observer, logs, screen, signal });
    const isSuccess = succeeded === jobs.length;
    say(`${succeeded} of ${counted(jobs.length, 'job')} succeeded.`, isSuccess ? 'good' : 'bad');
    return isSuccess;
  } finally {
    screen.setStatus([]);
    logs.stop();
    await observer.stop();
  }
}
