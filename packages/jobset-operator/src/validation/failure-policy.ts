import type { FieldError } from '@headway-k8s/core';
import type { JobSetGates } from '../settings/gates.js';
import { compilePattern, restartsOneJob } from '../spec/failure-rules.js';
import { unknownTargets, type DefaultedSpec, type FailureRule } from '../spec/spec.js';

const RULE_NAME = /^[A-Za-z]([A-Za-z0-9_,:]{0,126}[A-Za-z0-9_])?$/;
/** The status keeps a count for each Job, in lists of at most this length. */
const MAX_REPLICAS_RESTARTED_ALONE = 1024;
const JOB_FAILURE_REASONS = [
  'BackoffLimitExceeded',
  'DeadlineExceeded',
  'FailedIndexes',
  'MaxFailedIndexesExceeded',
  'PodFailurePolicy',
];

export function strategyErrors({ failurePolicy }: DefaultedSpec): FieldError[] {
  if (failurePolicy?.restartStrategy !== 'InPlaceRestart') return [];
  const message = 'InPlaceRestart is not supported; use Recreate or BlockingRecreate';
  return [{ field: 'spec.failurePolicy.restartStrategy', message }];
}

export function* failurePolicyErrors(
  spec: DefaultedSpec,
  gates: JobSetGates,
): Generator<FieldError> {
  yield* strategyErrors(spec);
  const names = new Set<string>();
  for (const [index, rule] of spec.failurePolicy?.rules?.entries() ?? []) {
    const path = `spec.failurePolicy.rules[${index}]`;
    if (!RULE_NAME.test(rule.name)) {
      const message = `must be at most 128 letters, digits and "_,:", from a letter to a letter, digit or "_"`;
      yield { field: `${path}.name`, message };
    } else if (names.has(rule.name)) {
      yield { field: `${path}.name`, message: `"${rule.name}" is the name of an earlier rule` };
    }
    names.add(rule.name);
    yield* actionErrors(`${path}.action`, rule, spec, gates);
    yield* unknownTargets(path, rule, spec);
    yield* matchErrors(path, rule);
  }
}

function* actionErrors(
  field: string,
  { action }: FailureRule,
  spec: DefaultedSpec,
  gates: JobSetGates,
) {
  if (!restartsOneJob(action)) return;
  if (!gates.RestartJob) {
    yield { field, message: `${action} needs the RestartJob feature gate` };
  } else if (spec.replicatedJobs.some(({ replicas }) => replicas > MAX_REPLICAS_RESTARTED_ALONE)) {
    const message = `${action} allows at most ${MAX_REPLICAS_RESTARTED_ALONE} replicas in a replicated job`;
    yield { field, message };
  }
}

function* matchErrors(path: string, rule: FailureRule) {
  for (const [index, reason] of rule.onJobFailureReasons?.entries() ?? []) {
    if (JOB_FAILURE_REASONS.includes(reason)) continue;
    const message = `must be one of ${JOB_FAILURE_REASONS.join(', ')}`;
    yield { field: `${path}.onJobFailureReasons[${index}]`, message };
  }
  for (const [index, pattern] of rule.onJobFailureMessagePatterns?.entries() ?? []) {
    const compiled = compilePattern(pattern);
    if (!(compiled instanceof Error)) continue;
    const message = `is not an RE2 expression: ${compiled.message}`;
    yield { field: `${path}.onJobFailureMessagePatterns[${index}]`, message };
  }
}
