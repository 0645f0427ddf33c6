import type { Stored } from '../model/objects.js';

export const SCRIPT = 'example.com/script';
export const BAD_NODE = 'node-bad';
export const SIDECAR = 'proxy';

/** How a job's Pods behave. It is an annotation on the job, so it works the same for every kind. */
export interface Script {
  readonly runMs: number;
  readonly failOdds: number;
  /** `hangs` runs for ever and logs nothing. */
  readonly flaw?:
    | 'image'
    | 'image on one Node'
    | 'hangs'
    | 'submitter dies'
    | 'never ready'
    | 'always fails';
  /** A slow pull, which follows one failure to make the Pod's sandbox. */
  readonly pullMs?: number;
  /** What a sidecar that is injected into each Pod does. */
  readonly sidecar?: 'ends with the others' | 'runs on' | 'crashes';
}

export function scriptOf({ metadata }: Stored): Script {
  const text = metadata.annotations?.[SCRIPT];
  return text ? (JSON.parse(text) as Script) : { runMs: Infinity, failOdds: 0 };
}
