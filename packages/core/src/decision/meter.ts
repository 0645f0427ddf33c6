import type { KubeObject, Labels } from '../objects/object.js';
import type { Controller, GaugeDescription } from './controller.js';
import type { Write } from './plan.js';
import type { View } from './view.js';

export interface CounterAmount {
  readonly counter: string;
  readonly labels: Labels;
  readonly value: number;
}

export interface MeterReading<Memory> {
  /** Given back at the object's next reading by this leader. */
  readonly memory: Memory;
  /** How fast the counters grow for this object, until its next reading. */
  readonly perSecond: readonly CounterAmount[];
  /** What they gain at once. */
  readonly added?: readonly CounterAmount[];
  /** Asked of an object's first reading: what it has used from a time that was already counted. */
  readonly since?: (countedTo: number) => readonly CounterAmount[];
  /** Sent by a pass whose decision has nothing else to write. */
  readonly writes?: readonly Write[];
  /** Set once the object will use no more. */
  readonly endedAt?: number;
  /** The line to log when it ends or is gone. */
  summary(now: number): { readonly message: string; readonly fields: object };
}

/**
 * Counters of what a controller's objects use over time. Each amount is exported once, by one
 * leader, and the time when nobody led is made up for.
 */
export interface Meter<T extends KubeObject = KubeObject, Memory = unknown> {
  readonly counters: readonly GaugeDescription[];
  /** Pure, and called before each decision. Undefined for an object that has used nothing. */
  read(object: T, view: View, memory: Memory | undefined): MeterReading<Memory> | undefined;
}

interface MeteredController extends Controller {
  readonly meter?: Meter;
}

/** `meter` may read whatever the controller uses. */
export function withMeter<T extends KubeObject, Memory>(
  controller: Controller,
  meter: Meter<T, Memory>,
): Controller {
  const metered: MeteredController = { ...controller, meter };
  return metered;
}

export const meterOf = (controller: MeteredController): Meter | undefined => controller.meter;
