// Cuts a window out of the two traces. All times are in hours since the window's start.
import { Dice } from '@headway-k8s/testing/internal';

export const NODES = 80;
export const GPUS_PER_NODE = 8;
/** A smaller job would last a few seconds, and measure only the control plane. */
const MIN_GPU_HOURS = 24;
/** By then somebody has found a silent fault by hand, and taken its Node out of service. */
const MAX_SILENT_HOURS = 24;
const HOUR_MS = 3_600_000;

export interface TracedJob {
  readonly name: string;
  readonly tenant: string;
  readonly gpus: number;
  /** 0 for a job that was running when the window began. */
  readonly arrival: number;
  /** The work that it has left to do. */
  readonly hours: number;
}

export interface Fault {
  readonly node: number;
  readonly start: number;
  /** When the Node goes out of service. Until then it passes for healthy, and fails its jobs. */
  readonly detected: number;
  readonly end: number;
}

export interface WindowChoice {
  /** The first day, counted from the start of each trace. */
  readonly day: number;
  readonly days: number;
  readonly seed: number;
  /** The share of faults that are silent, or `none` for no faults at all. */
  readonly silent: number | 'none';
}

interface FaultEvent {
  readonly node_id: string;
  readonly event_time: number;
  readonly event_type: 'fault_start' | 'fault_end';
}

export function jobsIn(csv: string, { day, days }: WindowChoice): TracedJob[] {
  const [heads = [], ...rows] = csv
    .trim()
    .split(/\r?\n/)
    .map((line) => line.split(','));
  const column = (name: string) => {
    if (!heads.includes(name)) throw new Error(`the job trace has no column "${name}"`);
    return rows.map((row) => row[heads.indexOf(name)] ?? '');
  };
  const times = column('timestamp').map((text) => Date.parse(`${text}Z`) / HOUR_MS);
  const seconds = column('duration');
  const sizes = column('num_gpus');
  const tenants = column('cluster');
  const start = 24 * (Math.floor(times.reduce((a, b) => Math.min(a, b)) / 24) + day);
  return times
    .flatMap((time, row) => {
      const arrival = time - start;
      const gpus = Number(sizes[row]);
      const hours = Number(seconds[row]) / 3600 + Math.min(0, arrival);
      if (arrival >= 24 * days || hours * gpus < MIN_GPU_HOURS) return [];
      return { name: `job-${row}`, tenant: `team-${tenants[row]}`, gpus, arrival, hours };
    })
    .sort((a, b) => a.arrival - b.arrival)
    .map((job) => ({ ...job, arrival: Math.max(0, job.arrival) }));
}

/** Each server of the trace stands for one of our Nodes, of which there are fewer. */
export function faultsIn(events: readonly FaultEvent[], choice: WindowChoice): Fault[] {
  const { day, days, seed, silent } = choice;
  if (silent === 'none') return [];
  const dice = new Dice(seed);
  const servers = [...new Set(events.map(({ node_id }) => node_id))];
  const nodes = new Map(servers.map((server) => [server, dice.between(0, NODES - 1)]));
  const hourOf = (event?: FaultEvent) => 24 * ((event?.event_time ?? Infinity) - day);
  // Silent faults are spread evenly from a random start, so that a short window has its share.
  let due = dice.next();
  return events.flatMap((event, index) => {
    const start = hourOf(event);
    if (event.event_type !== 'fault_start' || start < 0 || start >= 24 * days) return [];
    const isRepair = (other: FaultEvent) =>
      other.node_id === event.node_id && other.event_type === 'fault_end';
    const end = hourOf(events.slice(index).find(isRepair));
    const isSilent = Math.floor(due) < Math.floor((due += silent));
    const detected = isSilent ? Math.min(end, start + MAX_SILENT_HOURS) : start;
    return { node: nodes.get(event.node_id) ?? 0, start, detected, end };
  });
}
