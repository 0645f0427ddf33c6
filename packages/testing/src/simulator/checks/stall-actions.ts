// Checks that the stall policy acts only for a trouble that the job really had.
import { scriptOf, SIDECAR, type Script } from '../cluster/script.js';
import { valueAt, type Stored } from '../model/objects.js';
import { isJob } from '../scenario/jobs.js';
import type { World } from '../world.js';
import { stallRecordOf } from './object-state.js';

/** What has befallen a job's Pods, by their stored statuses. */
interface History {
  /** The failed runs of any container. */
  readonly failures: Set<string>;
  hasMainFailed: boolean;
  hasLostNode: boolean;
  /** A Pod counts for a few seconds after its sandbox has failed, by when its pull has begun. */
  failingSandboxes: number;
}

/** After these, an operator may see a passing state for far longer than it lasted. */
const MISLEADING_FAULTS = ['clock jump', 'watch lag', 'leader change'];

const SANDBOX_FAILURE_MS = 8000;

/** Ray needs its Pods to be ready, as an MPI launcher may need its workers to be. There a sidecar counts too. */
const needsSidecar = ({ sidecar }: Script, job: Stored) =>
  sidecar === 'crashes' &&
  (job.kind.startsWith('Ray') ||
    valueAt(job, ['spec', 'launcherCreationPolicy']) === 'WaitForWorkersReady');
const isSilent = ({ flaw }: Script) => flaw === 'hangs';

type Cause = (script: Script, job: Stored, history: History) => boolean;

const CAUSES: Readonly<Record<string, Cause>> = {
  PodSandboxFailed: (_, __, { failingSandboxes }) => failingSandboxes > 0,
  ImagePullFailed: ({ flaw }) => flaw === 'image' || flaw === 'image on one Node',
  PodNotReady: (script, job, { hasMainFailed, hasLostNode }) =>
    script.flaw === 'never ready' || hasMainFailed || hasLostNode || needsSidecar(script, job),
  CrashLoop: (script, job, { hasMainFailed }) => hasMainFailed || needsSidecar(script, job),
  RestartLoop: (_, __, { failures }) => failures.size >= 3,
  NodeLost: (_, __, { hasLostNode }) => hasLostNode,
  NoProgress: isSilent,
  RankRestartedAlone: isSilent,
  SidecarNotEnding: ({ sidecar }) => sidecar === 'runs on',
};

export function checkStallActions(world: World): void {
  const histories = new Map<string, History>();
  function historyOf({ metadata: { uid } }: Stored): History {
    const history = histories.get(uid) ?? {
      failures: new Set(),
      hasMainFailed: false,
      hasLostNode: false,
      failingSandboxes: 0,
    };
    histories.set(uid, history);
    return history;
  }

  function notePod(pod: Stored): void {
    for (const { name, state, lastState, restartCount } of pod.status?.containerStatuses ?? []) {
      if (!(state.terminated ?? lastState?.terminated)?.exitCode) continue;
      const history = historyOf(world.rootOf(pod));
      history.failures.add(`${pod.metadata.uid} ${name} ${restartCount}`);
      history.hasMainFailed ||= name !== SIDECAR;
    }
  }

  function noteEvent(event: Stored): void {
    if (valueAt(event, ['reason']) !== 'FailedCreatePodSandBox') return;
    const pod = world.store.get('Pod', valueAt(event, ['involvedObject']) as Stored['metadata']);
    if (!pod) return;
    const history = historyOf(world.rootOf(pod));
    history.failingSandboxes++;
    world.time.after(SANDBOX_FAILURE_MS, () => history.failingSandboxes--);
  }

  function noteNodes(): void {
    const isLost = (name: string) =>
      world.store.get('Node', { name })?.status?.conditions?.[0]?.status !== 'True';
    for (const pod of world.store.list('Pod'))
      if (pod.spec?.nodeName && isLost(pod.spec.nodeName))
        historyOf(world.rootOf(pod)).hasLostNode = true;
  }

  function checkJob(before: Stored, job: Stored): void {
    if (MISLEADING_FAULTS.some((fault) => world.counts[fault])) return;
    const { action } = stallRecordOf(job);
    const isUntrue = (reason: string) =>
      CAUSES[reason]?.(scriptOf(job), job, historyOf(job)) === false;
    if (action && action.at !== stallRecordOf(before).action?.at && isUntrue(action.reason))
      world.violate('no action on a healthy job', job, action.reason);
  }

  world.store.listeners.add(({ before, after }) => {
    if (after.kind === 'Pod') notePod(after);
    if (after.kind === 'Event' && !before) noteEvent(after);
    if (after.kind === 'Node' || (after.kind === 'Pod' && !before?.spec?.nodeName)) noteNodes();
    if (before && isJob(after)) checkJob(before, after);
  });
}
