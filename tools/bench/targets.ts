export interface Target {
  /** What our median is divided by: the peer's better one, our own in the usual drain, or nothing. */
  readonly against: 'peer' | 'drain' | 'nothing';
  readonly bound: number;
}

const ofPeer = (bound: number): Target => ({ against: 'peer', bound });
const absolute = (bound: number): Target => ({ against: 'nothing', bound });

const AT_SIZE: [RegExp, Target][] = [
  [/^(writes|.* CPU) a job/, { against: 'drain', bound: 1.3 }],
  [/^webhook, p99/, absolute(50)],
  // A leader stops after so long without a renewal.
  [/Lease/, absolute(10)],
];

const TARGETS: Record<string, [figure: RegExp, Target][]> = {
  drain: [
    [/^jobs a second/, ofPeer(1.5)],
    [/^writes/, ofPeer(0.7)],
  ],
  'whole-cluster': [[/^jobs a second/, ofPeer(1)]],
  latency: [[/ms$/, ofPeer(1)]],
  'large-job': [[/^time/, ofPeer(1 / 2)]],
  'large-restart': [[/^time/, ofPeer(1 / 2)]],
  scheduler: [
    [/^time/, ofPeer(1 / 1.5)],
    [/^quota held/, ofPeer(1)],
  ],
  'plain-pods': [[/^jobs a second/, ofPeer(1.5)]],
  'scheduler-topology': [[/^time/, ofPeer(1 / 2)]],
  victims: [[/^created/, ofPeer(1 / 5)]],
  placement: [[/^created/, absolute(100)]],
  settled: [
    [/requests/, absolute(0)],
    [/core/, absolute(1)],
  ],
  'own-pods': [
    [/^idle/, absolute(80)],
    [/^with/, ofPeer(1)],
  ],
  'other-pods': [[/^with/, ofPeer(1)]],
  tenfold: [...AT_SIZE, [/^restart/, ofPeer(1)], [/settled jobs/, absolute(0)]],
  backlog: AT_SIZE,
  shared: [[/outside/, absolute(0)]],
};

export const isMoreBetter = (figure: string) => /^(jobs a second|quota held)/.test(figure);

export const targetOf = (scenario: string, figure: string) =>
  TARGETS[scenario].find(([pattern]) => pattern.test(figure))?.[1];
