import type { ApiClient } from '@headway-k8s/core/runtime';
import { counted, PodLogs, type LogSink } from '@headway-k8s/inspect';
import { Applier, type Placed } from '../manifests/applier.js';
import { titleOf, type FileObject } from '../manifests/read.js';
import type { Screen } from '../terminal/screen.js';
import type { StartOrder } from './annotations.js';
import { marked, predecessorOf, removeEarlier, type Predecessor } from './earlier-runs.js';
import { follow, type Followed, type HeldBack } from './follow.js';
import { isFoundation, isJob, JOB_KIND_NAMES } from './job-kinds.js';
import { Observer } from './observer.js';

/** Applies the objects, jobs last, and follows those. True if every job succeeded. */
export async function runJobs(
  client: ApiClient,
  objects: readonly FileObject[],
  startOrder: StartOrder,
  { screen, signal, hasLogs }: { screen: Screen; signal: AbortSignal; hasLogs: boolean },
): Promise<boolean> {
  const { say } = screen;
  const applier = new Applier(client, say);
  const heldBack: HeldBack[] = [];
  const onCue = async ({ object, place }: Placed, release: HeldBack['release']) => {
    const cue = startOrder.get(place);
    return cue ? void heldBack.push({ title: titleOf(object), cue, release }) : release();
  };

  for (const entry of await applier.check(objects.filter(isFoundation))) await applier.apply(entry);
  for (const entry of await applier.check(objects.filter((e) => !isFoundation(e) && !isJob(e)))) {
    await onCue(entry, () => applier.apply(entry).then(() => undefined));
  }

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

  const start = async (entry: Placed, earlier: Predecessor | undefined): Promise<Followed> => {
    if (earlier?.action === 'replace') await removeEarlier(client, entry, earlier.job, say);
    const isRunning = earlier?.action === 'follow';
    const job = isRunning ? earlier.job : await applier.create(entry);
    say(`${titleOf(job)}: ${isRunning ? 'following the one from an earlier run' : 'created'}`);
    return { kind: entry.kind, job, place: entry.place };
  };
  const observer = new Observer({ client, say });
  const sink: LogSink = {
    line: ({ label, text }) => screen.log(label, text),
    note: (text) => screen.say(text, 'waiting'),
  };
  const logs = hasLogs ? new PodLogs(client, sink) : undefined;
  try {
    await observer.watch(entries);
    const jobs: Followed[] = [];
    for (const [entry, earlier] of predecessors) {
      signal.throwIfAborted();
      const started = await onCue(entry, () => start(entry, earlier));
      if (started) jobs.push(started);
    }

    const succeeded = await follow({ jobs, heldBack, observer, logs, screen, signal });
    const isSuccess = succeeded === entries.length;
    say(`${succeeded} of ${counted(entries.length, 'job')} succeeded.`, isSuccess ? 'good' : 'bad');
    return isSuccess;
  } finally {
    screen.setStatus([]);
    logs?.stop();
    await observer.stop();
  }
}
