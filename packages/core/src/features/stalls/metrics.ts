// The Events and metrics that report stalls.
import type { GaugeDescription } from '../../decision/controller.js';
import type { Announcement, GaugeSample } from '../../decision/plan.js';
import type { Pod } from '../../objects/built-in-kinds.js';
import type { KubeObject } from '../../objects/object.js';
import { gpusOnNodes } from '../pods/gpus.js';
import type { JobControls } from '../pods/job-controls.js';
import { containerStatusesOf } from '../pods/pod-status.js';
import type { StallAction } from './policy.js';
import type { StallRecord } from './record.js';
import { RESTART_LOOP } from './restart-loop.js';

const GPUS = 'headway_stalled_job_gpus';
const SECONDS = 'headway_stalled_job_seconds';
const RESTARTS = 'headway_stalled_job_restarts';
const LABELS = ['kind', 'namespace', 'name', 'queue', 'reason'];

export const STALL_GAUGES: readonly GaugeDescription[] = [
  { name: GPUS, help: 'The GPUs that each stalled job holds.', labels: LABELS },
  { name: SECONDS, help: 'How long its present stall has lasted.', labels: LABELS },
  {
    name: RESTARTS,
    help: 'How often a job in a restart or crash loop has failed, by the last cause.',
    labels: [...LABELS, 'cause'],
  },
];

function restartsIn({ stall, failures }: StallRecord, pods: readonly Pod[]): number | undefined {
  if (stall?.reason === RESTART_LOOP) return failures?.count;
  if (stall?.reason !== 'CrashLoop') return undefined;
  return pods
    .flatMap(containerStatusesOf)
    .reduce((most, { restartCount }) => Math.max(most, restartCount), 0);
}

export function stallSamples(
  { kind, metadata: { namespace = '', name } }: KubeObject,
  controls: JobControls,
  pods: readonly Pod[],
  record: StallRecord,
): GaugeSample[] {
  if (!record.stall) return [];
  const { reason, since } = record.stall;
  const restarts = restartsIn(record, pods);
  const cause = record.evidence?.reason ?? '';
  const labels = { kind, namespace, name, queue: controls.queue ?? '', reason };
  return [
    { gauge: GPUS, labels, value: controls.gpusHeld?.() ?? gpusOnNodes(pods) },
    { gauge: SECONDS, labels, since },
    ...(restarts ? [{ gauge: RESTARTS, labels: { ...labels, cause }, value: restarts }] : []),
  ];
}

export function stallAnnouncements(
  kind: string,
  action: StallAction,
  reason: string,
  message: string,
): Announcement[] {
  const counter = 'headway_stall_actions_total';
  const help = 'Stalled jobs whose time ran out, by what was done.';
  return [
    { type: 'Warning', reason: 'Stalled', message },
    { counter, help, labels: { kind, action, reason } },
  ];
}
