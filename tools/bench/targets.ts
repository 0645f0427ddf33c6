export interface Target {
  /** What our median is divided by: the peer's better one, the floor, our own in the usual drain, or nothing. */
  readonly against: 'peer' | 'floor' | 'drain' | 'nothing';
  readonly bound: number;
}

const ofPeer = (bound: number): Target => ({ against: 'peer', bound });
const absolute = (bound: number): Target => ({ against: 'nothing', bound });

const WEBHOOK: [RegExp, Target] = [/^webhook, p99/, absolute(50)];

const TARGETS: Record<string, [figure: RegExp, Target][]> = {
  'drain of queue': [[/^jobs a second/, ofPeer(2)]],
  drain: [[/^jobs a second/, { against: 'floor', bound: 0.9 }]],
  'no-webhooks': [[/^jobs a second/, ofPeer(2)]],
  gang: [[/ms$/, ofPeer(1 / 2)]],
  'pod-updates': [[/core/, absolute(20)], WEBHOOK],
  'large-cluster': [
    [/^queue, memory/, ofPeer(1 / 2)],
    [/memory/, absolute(130)],
    [/ready/, absolute(10)],
  ],
  commands: [[/^(?!kubectl)/, absolute(1)]],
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
  'own-pods': [
    [/^idle/, absolute(80)],
    [/^with/, ofPeer(1)],
  ],
  'other-pods': [[/^with/, ofPeer(1)]],
  'long-drain': [
    [/^jobs a second/, ofPeer(2)],
    [/^(writes|.* CPU) a job/, { against: 'drain', bound: 1.3 }],
    WEBHOOK,
    // A leader stops after so long without a renewal.
    [/Lease/, absolute(10)],
    [/^restart/, ofPeer(1)],
    [/settled jobs/, absolute(0)],
  ],
};

export const isMoreBetter = (figure: string) => /^(jobs a second|quota held)/.test(figure);

export const targetOf = (scenario: string, operator: string, figure: string) =>
  (TARGETS[`${scenario} of ${operator}`] ?? TARGETS[scenario]).find(([pattern]) =>
    pattern.test(figure),
  )?.[1];
