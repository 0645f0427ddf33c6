import { Counter, Gauge, Histogram, Registry } from 'prom-client';
import type { CounterAnnouncement, HistogramAnnouncement } from '../decision/plan.js';

type Sample = readonly [labels: Readonly<Record<string, string>>, value: number];

export class Metrics {
  readonly registry = new Registry();
  private readonly registers = [this.registry];
  private readonly announced = new Map<string, Counter>();
  private readonly observed = new Map<string, Histogram>();

  readonly missedWakeups = new Counter({
    name: 'headway_missed_wakeups_total',
    help: 'Times that the audit found work which no wake-up had announced. Any is a bug.',
    labelNames: ['kind'],
    registers: this.registers,
  });

  readonly passSeconds = new Histogram({
    name: 'headway_pass_duration_seconds',
    help: 'Time from the start of a decision until its writes were answered.',
    labelNames: ['kind', 'outcome'],
    buckets: [0.001, 0.01, 0.1, 1, 10],
    registers: this.registers,
  });

  readonly requests = new Counter({
    name: 'headway_api_requests_total',
    help: 'Requests that the API server answered.',
    labelNames: ['method', 'code'],
    registers: this.registers,
  });

  readonly admissionSeconds = new Histogram({
    name: 'headway_admission_duration_seconds',
    help: 'Time taken to answer an admission request.',
    labelNames: ['webhook', 'allowed'],
    buckets: [0.001, 0.01, 0.05, 0.25, 1, 5],
    registers: this.registers,
  });

  /** A gauge that is read when scraped. Samples with the same labels add up. */
  gauge(
    name: string,
    help: string,
    labelNames: readonly string[],
    samples: () => Iterable<Sample>,
  ): void {
    new Gauge({
      name,
      help,
      labelNames,
      registers: this.registers,
      collect() {
        this.reset();
        for (const [labels, value] of samples()) this.inc(labels, value);
      },
    });
  }

  count({ counter: name, help, labels }: CounterAnnouncement): void {
    const counter =
      this.announced.get(name) ??
      new Counter({ name, help, labelNames: Object.keys(labels), registers: this.registers });
    this.announced.set(name, counter);
    counter.inc(labels);
  }

  observe({ histogram: name, help, buckets, labels, value }: HistogramAnnouncement): void {
    const { registers } = this;
    const labelNames = Object.keys(labels);
    const histogram =
      this.observed.get(name) ??
      new Histogram({ name, help, labelNames, buckets: [...buckets], registers });
    this.observed.set(name, histogram);
    histogram.observe(labels, value);
  }
}
