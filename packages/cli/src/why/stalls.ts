// What the stall policy has stored on a job, which outlasts its Pods.
import { timestamp, type KubeObject } from '@headway-k8s/core';
import { stallRecordOf } from '@headway-k8s/core/internal';
import type { Report } from './report.js';

export function storedOn(job: KubeObject): Pick<Report, 'evidence' | 'stallAction'> {
  const { evidence, action } = stallRecordOf(job);
  const { podUid, at = 0, pod, ...fault } = evidence ?? {};
  return {
    evidence: pod === undefined ? undefined : { pod, ...fault, at: timestamp(at) },
    stallAction: action && {
      action: action.take,
      message: action.message,
      at: timestamp(action.at),
    },
  };
}

export function describeEvidence(evidence: NonNullable<Report['evidence']>): string {
  const { pod, node, container, exitCode, reason, message, at } = evidence;
  const details = [
    node && `on Node ${node}`,
    container && `container ${container}`,
    exitCode !== undefined && `exit code ${exitCode}`,
    reason,
  ];
  return `at ${at}, ${[`Pod ${pod}`, ...details.filter(Boolean)].join(', ')}${message ? `: ${message}` : ''}`;
}
