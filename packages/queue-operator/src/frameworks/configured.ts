// The adapter of a kind that the Configuration file describes by paths.
import { defineKind, sameJson, type KubeObject } from '@headway-k8s/core';
import type { JobKind, PodSetPaths, StatusTest } from '../config/job-kinds.js';
import { defineAdapter, type JobAdapter, type PodSetSource } from '../jobs/adapter.js';
import { isContainer, valueAt, type Path } from '../jobs/paths.js';

const steps = (path: string): Path => path.split('.');

/** In order of index for a list, and of key for a map. */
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

/** If the test holds, words for that. */
function passed(job: KubeObject, test: StatusTest | undefined): string | undefined {
  const { condition, path = '', values = [] } = test ?? {};
  if (!condition) {
    const value = valueAt(job, steps(path));
    return values.some((one) => sameJson(one, value))
      ? `${path} is ${JSON.stringify(value)}.`
      : undefined;
  }
  const list = ['status', 'conditions'];
  const field = (key: string | number, name: string) => valueAt(job, [...list, key, name]);
  const found = keysAt(job, list).find(
    (key) => field(key, 'type') === condition && field(key, 'status') === 'True',
  );
  if (found === undefined) return undefined;
  const message = field(found, 'message');
  return typeof message === 'string' && message ? message : `${condition} is True.`;
}

export function configuredAdapter(given: JobKind): JobAdapter {
  const [group = '', version = ''] = given.apiVersion.split('/');
  const { kind, plural } = given;
  return defineAdapter({
    kind: defineKind({ group, version, kind, plural, namespaced: true }),
    suspendPath: steps(given.suspend),
    podSets: (job) => given.podSets.flatMap((paths) => sourcesOf(job, paths)),
    isActive: (job) => passed(job, given.active) !== undefined,
    podsReady: (job) => given.ready && passed(job, given.ready) !== undefined,
    ending(job) {
      const success = passed(job, given.succeeded);
      const failure = passed(job, given.failed);
      const message = failure ?? success;
      return message === undefined ? undefined : { succeeded: failure === undefined, message };
    },
  });
}
