// The Events and metrics that report stalls.
import type { GaugeDescription } from '../../decision/controller.js';
import type { Announcement, GaugeSample } from '../../decision/plan.js';
import type { Pod } from '../../objects/built-in-kinds.js';
import type { KubeObject } from '../../objects/object.js';
import { gpusOnNodes } from '../pods/gpus.js';
import type { JobControls } from '../pods/job-controls.js';
import type { StallAction } from './policy.js';

const GPUS = 'headway_stalled_job_gpus';
const SECONDS = 'headway_stalled_job_seconds';
const LABELS = ['kind', 'namespace', 'name', 'queue', 'reason'];

export const STALL_GAUGES: readonly GaugeDescription[] = [
  { name: GPUS, help: 'The GPUs that each stalled job holds.', labels: LABELS },
  { name: SECONDS, help: 'How long its present stall has lasted.', labels: LABELS },
];

export function stallSamples(
  { kind, metadata: { namespace = '', name } }: KubeObject,
  controls: JobControls,
  pods: readonly Pod[],
  { reason, since }: { readonly reason: string; readonly since: number },
): GaugeSample[] {
  const labels = { kind, namespace, name, queue: controls.queue ?? '', reason };
  return [
    { gauge: GPUS, labels, value: controls.gpusHeld?.() ?? gpusOnNodes(pods) },
    { gauge: SECONDS, labels, since },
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
