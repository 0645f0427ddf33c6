// The annotations by which a file tells `headway run` how to run Pods, and in which order to submit jobs.
import type { PodMode } from '@headway-k8s/cluster';
import { refusal } from '../manifests/applier.js';
import type { FileObject } from '../manifests/read.js';
import { isFoundation, isJob } from './job-kinds.js';

const RUN_AFTER = 'headway.dev/run-after';
const RUN_PODS = 'headway.dev/run-pods';
const POD_MODES: readonly PodMode[] = ['process', 'simulated'];

function direction({ object }: FileObject, key: string): string | undefined {
  const value: unknown = object.metadata.annotations?.[key];
  if (value === undefined) return undefined;
  return typeof value === 'string' ? value.trim() : JSON.stringify(value);
}

/** How the files want Pods to run, if they say. */
export function podModeOf(entries: readonly FileObject[]): PodMode | undefined {
  let chosen: { mode: PodMode; place: string } | undefined;
  for (const entry of entries) {
    const text = direction(entry, RUN_PODS);
    if (text === undefined) continue;
    const mode = POD_MODES.find((known) => known === text);
    if (!mode) throw refusal(entry, `${RUN_PODS} must be ${POD_MODES.join(' or ')}`);
    if (chosen && chosen.mode !== mode) {
      throw refusal(entry, `${RUN_PODS} is ${mode}, but ${chosen.mode} at ${chosen.place}`);
    }
    chosen = { mode, place: entry.place };
  }
  return chosen?.mode;
}

/** By the place of each object that is held back, the job whose start it waits for. */
export type StartOrder = ReadonlyMap<string, FileObject>;

/** Only an earlier job can be named, so no two can wait for each other. */
export function startOrderOf(entries: readonly FileObject[]): StartOrder {
  const startOrder = new Map<string, FileObject>();
  for (const [index, entry] of entries.entries()) {
    const text = direction(entry, RUN_AFTER);
    if (text === undefined) continue;
    if (isFoundation(entry)) throw refusal(entry, `${RUN_AFTER} cannot hold back this kind`);
    const named = entries.slice(0, index).filter((earlier) => {
      const { kind, metadata } = earlier.object;
      return (
        isJob(earlier) && `${kind}/${metadata.name ?? ''}`.toLowerCase() === text.toLowerCase()
      );
    });
    const [job, another] = named;
    if (!job) {
      throw refusal(
        entry,
        `${RUN_AFTER} is "${text}", but must be the Kind/name of an earlier job`,
      );
    }
    if (another) {
      throw refusal(entry, `${RUN_AFTER} could mean the job at ${job.place} or ${another.place}`);
    }
    startOrder.set(entry.place, job);
  }
  return startOrder;
}
