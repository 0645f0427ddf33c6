import { errorIf, type FieldError } from '@headway-k8s/core';
import { sizeLimitErrors } from '@headway-k8s/jobs';
import type { DefaultedSpec } from './spec.js';

/** As many as Kubernetes supports in a whole cluster. */
const MAX_PODS = 150_000;
const MAX_PATTERN_CHARACTERS = 10_000;
/** RE2 refuses nested repeats that come to more. */
const MAX_REPEATS = 1000;
/** To ignore case, RE2 visits each character of a range, and one past ASCII can have 100,000. */
const FOLDED_RANGE_CHARACTERS = 1000;

function childErrors({ replicatedJobs }: DefaultedSpec): FieldError[] {
  const field = 'spec.replicatedJobs';
  const jobs = replicatedJobs.map(({ replicas, template }) => ({
    count: replicas,
    content: () => template,
  }));
  const errors = sizeLimitErrors(field, 'Jobs', jobs);
  if (errors.length > 0) return errors;

  const pods = replicatedJobs.reduce(
    (sum, { replicas, template: { spec } }) =>
      sum + Math.max(replicas, 0) * (spec.parallelism ?? 1),
    0,
  );
  return errorIf(pods > MAX_PODS, field, `has ${pods} Pods, and the limit is ${MAX_PODS}`);
}

function foldedRangesIn(pattern: string): number {
  const ignoresCase = /\(\?[msU]*i/.test(pattern);
  return ignoresCase ? (pattern.match(/-(\\x\{|\P{ASCII})/gu)?.length ?? 0) : 0;
}

/**
 * An upper bound on a pattern's compiled size. It is found without compiling, which is the slow
 * part.
 */
function writtenOutLength(pattern: string): number {
  let length = pattern.length;
  let copies = 1;
  for (const [, endsGroup, min, max = ''] of pattern.matchAll(/(\)|\\E)?\{(\d+)(?:,(\d*))?\}/g)) {
    const count = Math.min(Math.max(Number(min), Number(max), 1), MAX_REPEATS);
    if (endsGroup) copies = Math.min(copies * count, MAX_REPEATS);
    else length += count;
  }
  return length * copies + foldedRangesIn(pattern) * FOLDED_RANGE_CHARACTERS;
}

function patternErrors({ failurePolicy: { rules = [] } = {} }: DefaultedSpec): FieldError[] {
  const patterns = rules.flatMap((rule) => rule.onJobFailureMessagePatterns ?? []);
  const length = patterns.reduce((sum, pattern) => sum + writtenOutLength(pattern) + 1, 0);
  return errorIf(
    length > MAX_PATTERN_CHARACTERS,
    'spec.failurePolicy.rules',
    `has patterns of ${length} characters with their repeats written out, and the limit is ${MAX_PATTERN_CHARACTERS}`,
  );
}

/** The size limits. Unlike the other checks, they also apply to a JobSet that has begun. */
export function limitErrors(spec: DefaultedSpec): FieldError[] {
  return [...childErrors(spec), ...patternErrors(spec)];
}
