// The `headway` block of the Configuration file, which describes kinds of job that are not built
// in.
import { isDnsLabel, isDnsSubdomain, type FieldError } from '@headway-k8s/core';
import Type, { type Static, type TProperties } from 'typebox';

const closed = <Properties extends TProperties>(properties: Properties) =>
  Type.Object(properties, { additionalProperties: false });
const text = Type.String({ minLength: 1 });

const test = closed({
  condition: Type.Optional(text),
  path: Type.Optional(text),
  values: Type.Optional(Type.Array(Type.Unknown(), { minItems: 1 })),
});
export type ConfiguredTest = Static<typeof test>;

const podSet = closed({
  forEach: Type.Optional(text),
  name: Type.Optional(text),
  template: text,
  count: Type.Optional(text),
});
export type PodSetPaths = Static<typeof podSet>;

const jobKind = closed({
  apiVersion: text,
  kind: text,
  plural: text,
  suspend: text,
  podSets: Type.Array(podSet, { minItems: 1 }),
  succeeded: Type.Optional(test),
  failed: Type.Optional(test),
  ready: Type.Optional(test),
  active: Type.Optional(test),
});
export type ConfiguredKind = Static<typeof jobKind>;

export const JobKinds = closed({ version: Type.Enum(['v1']), jobKinds: Type.Array(jobKind) });

const STEP = /^[A-Za-z_][\w-]*$/;

/** `under` is the top-level field that the path must begin with. */
function pathErrors(field: string, path: string | undefined, under?: string): FieldError[] {
  const steps = path?.split('.');
  if (!steps) return [];
  if (!steps.every((step) => STEP.test(step) && !(step in Object.prototype))) {
    return [{ field, message: 'must be field names joined by dots, such as spec.worker.template' }];
  }
  const isUnder = under === undefined || (steps[0] === under && steps.length > 1);
  return isUnder ? [] : [{ field, message: `must begin with "${under}."` }];
}

function testErrors(field: string, given: ConfiguredTest | undefined): FieldError[] {
  if (!given) return [];
  const { condition, path, values } = given;
  const isWhole = condition ? !path && !values : path && values;
  if (!isWhole) return [{ field, message: 'needs either condition, or path and values' }];
  return pathErrors(`${field}.path`, path, 'status');
}

function podSetErrors(field: string, { forEach, name, template, count }: PodSetPaths) {
  const under = forEach ? undefined : 'spec';
  const isMisnamed = !forEach && name !== undefined && !isDnsLabel(name);
  return [
    ...pathErrors(`${field}.forEach`, forEach, 'spec'),
    ...(forEach ? pathErrors(`${field}.name`, name) : []),
    ...(isMisnamed ? [{ field: `${field}.name`, message: 'must be a DNS label' }] : []),
    ...pathErrors(`${field}.template`, template, under),
    ...pathErrors(`${field}.count`, count, under),
  ];
}

export function jobKindErrors(field: string, given: ConfiguredKind): FieldError[] {
  const [group = '', version = '', ...more] = given.apiVersion.split('/');
  const names = given.podSets.flatMap(({ forEach, name = 'main' }) => (forEach ? [] : [name]));
  const rules = [
    [
      'apiVersion',
      isDnsSubdomain(group) && isDnsLabel(version) && more.length === 0,
      'must be a group and a version, such as example.com/v1',
    ],
    ['kind', /^[A-Z][A-Za-z0-9]{0,62}$/.test(given.kind), 'must be a kind, such as Sweep'],
    ['plural', isDnsLabel(given.plural), 'must be a resource name in lower case, such as sweeps'],
    ['podSets', new Set(names).size === names.length, 'must each have a name of their own'],
  ] as const;
  return [
    ...rules.flatMap(([name, isValid, message]) =>
      isValid ? [] : [{ field: `${field}.${name}`, message }],
    ),
    ...pathErrors(`${field}.suspend`, given.suspend, 'spec'),
    ...given.podSets.flatMap((one, index) => podSetErrors(`${field}.podSets[${index}]`, one)),
    ...(['succeeded', 'failed', 'ready', 'active'] as const).flatMap((name) =>
      testErrors(`${field}.${name}`, given[name]),
    ),
  ];
}
