import type { JobSummary } from '@headway-k8s/inspect';
import { focusManager, skipToken, useQuery, useQueryClient } from '@tanstack/react-query';
import { useEffect, useSyncExternalStore } from 'react';
import { HEARTBEAT_MS, type JobUpdate } from '../../protocol.js';
import { linesOf } from './lines.js';
import { scopeOf } from './links.js';
import { afterFailure, request, type Answer } from './request.js';

export interface Jobs {
  readonly jobs: readonly JobSummary[];
  readonly unseen: readonly string[];
}

type Publish = (next: (before?: Answer<Jobs>) => Answer<Jobs>) => void;

const RECONNECT_MS = 2000;

async function follow(namespace: string, publish: Publish, signal: AbortSignal): Promise<void> {
  const { body } = await request('jobs', scopeOf(namespace), { signal });
  const byUid = new Map<string, JobSummary>();
  for await (const line of body ? linesOf(body, 3 * HEARTBEAT_MS) : []) {
    if (line === '') {
      publish((before) => ({ ...before, at: Date.now() }));
      continue;
    }
    const { changed, removed, unseen } = JSON.parse(line) as JobUpdate;
    for (const uid of removed) byUid.delete(uid);
    for (const job of changed) byUid.set(job.uid, job);
    publish(() => ({ data: { jobs: [...byUid.values()], unseen }, at: Date.now() }));
  }
}

async function keepFollowing(namespace: string, publish: Publish, signal: AbortSignal) {
  const report = (error: unknown) => {
    if (!signal.aborted) publish((before) => afterFailure(before, error));
  };
  while (!signal.aborted) {
    await follow(namespace, publish, signal).catch(report);
    await new Promise((resolve) => setTimeout(resolve, RECONNECT_MS));
  }
}

const onVisibilityChange = (notify: () => void) => focusManager.subscribe(notify);

/** A namespace's jobs, live. A hidden tab lets go, as a browser has only six connections to a host. */
export function useJobs(namespace: string): Answer<Jobs> {
  const client = useQueryClient();
  const isVisible = useSyncExternalStore(onVisibilityChange, () => focusManager.isFocused());
  useEffect(() => {
    if (!isVisible) return undefined;
    const leaving = new AbortController();
    const publish: Publish = (next) => void client.setQueryData(['jobs', namespace], next);
    void keepFollowing(namespace, publish, leaving.signal);
    return () => leaving.abort();
  }, [client, namespace, isVisible]);
  const { data = {} } = useQuery<Answer<Jobs>>({
    queryKey: ['jobs', namespace],
    queryFn: skipToken,
    structuralSharing: false,
  });
  return data;
}
