import { trueCondition, type Job } from '@headway-k8s/core';
import { RE2JS, RE2JSException } from 're2js';
import {
  isTargeted,
  type DefaultedReplicatedJob,
  type DefaultedSpec,
  type FailureRule,
} from './spec.js';

type FailureAction = FailureRule['action'];

export const restartsOneJob = (action: FailureAction) =>
  action === 'RestartJob' || action === 'RestartJobAndIgnoreMaxRestarts';

export const isUnlimited = (action: FailureAction) => action.endsWith('AndIgnoreMaxRestarts');

/** RE2 matches in linear time, so no pattern can hold up the operator. */
export function compilePattern(pattern: string): RE2JS | RE2JSException {
  try {
    return RE2JS.compile(pattern);
  } catch (error) {
    if (error instanceof RE2JSException) return error;
    throw error;
  }
}

/** Compiled patterns are cached, as a pass may try a rule on thousands of Jobs. */
const compiledFor = new WeakMap<readonly string[], readonly (RE2JS | RE2JSException)[]>();

function matchesAny(patterns: readonly string[], message: string): boolean {
  const compiled = compiledFor.get(patterns) ?? patterns.map(compilePattern);
  compiledFor.set(patterns, compiled);
  return compiled.some((one) => one instanceof RE2JS && one.matcher(message).find());
}

/** The first rule that matches a failed Job. */
export function ruleFor(
  spec: DefaultedSpec,
  replicated: DefaultedReplicatedJob,
  job: Job,
): FailureRule | undefined {
  const { reason = '', message = '' } = trueCondition(job.status?.conditions, 'Failed') ?? {};
  return spec.failurePolicy?.rules?.find((rule) => {
    const { onJobFailureReasons: reasons = [], onJobFailureMessagePatterns: patterns = [] } = rule;
    return (
      isTargeted(rule, replicated.name) &&
      (reasons.length === 0 || reasons.includes(reason)) &&
      (patterns.length === 0 || matchesAny(patterns, message))
    );
  });
}
