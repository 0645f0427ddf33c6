import type { State } from '@headway-k8s/inspect';

export type Tone = 'good' | 'warn' | 'bad' | 'info' | 'plain';

export const STATE_TONES: Readonly<Record<State, Tone>> = {
  Waiting: 'warn',
  Queued: 'info',
  Starting: 'info',
  Running: 'good',
  Suspended: 'plain',
  Deleting: 'warn',
  Failed: 'bad',
  Succeeded: 'plain',
  Deleted: 'plain',
};

export function Badge({ tone, children }: { readonly tone: Tone; readonly children: string }) {
  return <span className={`badge ${tone}`}>{children}</span>;
}

export function StateBadge({ state }: { readonly state: State }) {
  return <Badge tone={STATE_TONES[state]}>{state}</Badge>;
}
