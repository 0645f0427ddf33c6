// The description of a kind that the Configuration file gives by paths.
import { QueueLabel } from '@headway-k8s/api';
import { defineKind, type KubeObject } from '@headway-k8s/core';
import {
  defineJobKind,
  isContainer,
  passes,
  valueAt,
  type Ending,
  type JobKind,
  type Path,
  type PodSetSource,
  type StatusTest,
} from '@headway-k8s/jobs';
import type { ConfiguredKind, ConfiguredTest, PodSetPaths } from '../config/job-kinds.js';

const steps = (path: string): Path => path.split('.');

/** The keys at a path: in order of index for a list, and of key for a map. */
function keysAt(job: KubeObject, path: Path): (string | number)[] {
  const found = valueAt(job, path);
  if (Array.isArray(found)) return [...found.keys()];
  return isContainer(found) ? Object.keys(found).sort() : [];
}

function sourcesOf(job: KubeObject, { forEach, name, template, count }: PodSetPaths) {
  const sourceAt = (base: Path, name: string): PodSetSource => {
    const given = count === undefined ? 1 : (valueAt(job, [...base, ...steps(count)]) ?? 1);
    return {
      name,
      path: [...base, ...steps(template)],
      count: typeof given === 'number' ? given : NaN,
    };
  };
  if (!forEach) return [sourceAt([], name ?? 'main')];
  return keysAt(job, steps(forEach)).map((key) => {
    const base = [...steps(forEach), key];
    const own = name && valueAt(job, [...base, ...steps(name)]);
    return sourceAt(base, typeof own === 'string' ? own : String(key));
  });
}

function testOf({ condition, path = '', values = [] }: ConfiguredTest): StatusTest {
  return condition ? { condition } : { path: steps(path), values };
}

function endingsBy(test: ConfiguredTest | undefined, succeeded: boolean): Ending[] {
  const { condition, path = '', values = [] } = test ?? {};
  if (condition)
    return [{ succeeded, when: [{ condition }], defaultMessage: `${condition} is True.` }];
  return values.map((value) => ({
    succeeded,
    when: [{ path: steps(path), values: [value] }],
    defaultMessage: `${path} is ${JSON.stringify(value)}.`,
  }));
}

export function configuredKind(given: ConfiguredKind): JobKind {
  const [group = '', version = ''] = given.apiVersion.split('/');
  const { kind, plural, ready, active } = given;
  const isActive = (job: KubeObject) => !!active && passes(job, testOf(active));
  return defineJobKind({
    kind: defineKind({ group, version, kind, plural, namespaced: true }),
    endings: [...endingsBy(given.failed, false), ...endingsBy(given.succeeded, true)],
    isRunning: isActive,
    suspendPath: steps(given.suspend),
    podSets: (job) => given.podSets.flatMap((paths) => sourcesOf(job, paths)),
    podSelectors: ({ metadata }) => [{ [QueueLabel.podJobUid]: metadata.uid }],
    podLabels: [QueueLabel.podJobUid],
    isActive,
    podsReady: (job) => ready && passes(job, testOf(ready)),
  });
}
