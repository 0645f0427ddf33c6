// The `ray start` line. The values of `rayStartParams` are shell text, and go in as they are.
import { isGpu, ONE, parseQuantity, type Container, type Labels } from '@headway-k8s/core';
import type { NodeType } from '../../cluster-spec/names.js';
import { AGENT_PORT } from '../../cluster-spec/ports.js';
import { rayContainerOf, type GroupSpec } from '../../cluster-spec/spec.js';

/** The other flags that take `true` or `false` are switches. */
const TAKES_BOOLEAN = ['log-color', 'include-dashboard', 'include-log-monitor'];
const ACCELERATORS = new Map([
  ['aws.amazon.com/neuroncore', 'neuron_cores'],
  ['google.com/tpu', 'TPU'],
]);

function sorted<Value>(record: Readonly<Record<string, Value>> = {}): [string, Value][] {
  return Object.entries(record).sort(([a], [b]) => (a < b ? -1 : 1));
}

const amountOf = (quantity: unknown) => parseQuantity(quantity) ?? 0n;
const whole = (amount: bigint) => ((amount + ONE - 1n) / ONE).toString();
const fraction = (amount: bigint) => Number(amount) / Number(ONE);

/** JSON's own escapes hide `'` from the shell, and `$` from the kubelet. */
function quotedJson(resources: Readonly<Record<string, unknown>>): string {
  const json = JSON.stringify(Object.fromEntries(sorted(resources)));
  return `'${json.replaceAll("'", '\\u0027').replaceAll('$', '\\u0024')}'`;
}

function flagFor(resource: string): string | undefined {
  const name = resource.toLowerCase();
  if (isGpu(name)) return 'num-gpus';
  return name === 'cpu' ? 'num-cpus' : name === 'memory' ? 'memory' : undefined;
}

function groupParams({ resources, labels }: GroupSpec): Labels {
  const params: Record<string, string> = {};
  const custom: [string, number][] = [];
  for (const [name, quantity] of sorted(resources)) {
    const flag = flagFor(name);
    if (flag) params[flag] = whole(amountOf(quantity));
    else custom.push([name, fraction(amountOf(quantity))]);
  }
  if (custom.length > 0) params['resources'] = quotedJson(Object.fromEntries(custom));
  // Validation holds these to the syntax of Kubernetes labels, which means nothing to a shell.
  const pairs = sorted(labels).map(([key, value]) => `${key}=${value}`);
  if (pairs.length > 0) params['labels'] = pairs.join();
  return params;
}

function containerParams({ resources: { limits = {}, requests = {} } = {} }: Container): Labels {
  const gpus = sorted(limits).find(([name, limit]) => isGpu(name) && amountOf(limit) > 0n);
  const amounts = {
    'num-cpus': amountOf(limits['cpu']) || amountOf(requests['cpu']),
    memory: amountOf(limits['memory']),
    'num-gpus': amountOf(gpus?.[1]),
  };
  return Object.fromEntries(
    Object.entries(amounts).flatMap(([flag, amount]) =>
      amount > 0n ? [[flag, whole(amount)]] : [],
    ),
  );
}

function parseResources(param: string): object | undefined {
  try {
    const value: unknown = JSON.parse(param.replace(/^['"` ]+|(?<!['"` ])['"` ]+$/g, ''));
    return typeof value === 'object' && value !== null ? value : undefined;
  } catch {
    return undefined;
  }
}

/**
 * Adds the container's accelerators to `--resources`. A value that is not plain JSON is left as it
 * is.
 */
function acceleratorParam({ resources }: Container, param = '{}'): Labels {
  const limits = resources?.limits ?? {};
  const [resource, name] = [...ACCELERATORS].find(([key]) => amountOf(limits[key]) > 0n) ?? [];
  const given = parseResources(param);
  if (!resource || !name || !given) return {};
  if ([...ACCELERATORS.values()].some((known) => known in given)) return {};
  return { resources: quotedJson({ ...given, [name]: fraction(amountOf(limits[resource])) }) };
}

/** `defaults` give way to the group's own flags, and `forced` do not. */
export function startParams(group: GroupSpec, defaults: Labels, forced: Labels): Labels {
  const container = rayContainerOf(group);
  const params: Labels = {
    'metrics-export-port': '8080',
    'dashboard-agent-listen-port': String(AGENT_PORT),
    ...defaults,
    ...containerParams(container),
    ...group.rayStartParams,
    ...groupParams(group),
    ...forced,
    block: 'true',
  };
  return { ...params, ...acceleratorParam(container, params['resources']) };
}

export function startCommand(type: NodeType, params: Labels): string {
  const flags = sorted(params).map(([flag, value]) => {
    const word = TAKES_BOOLEAN.includes(flag) ? undefined : value.toLowerCase();
    return word === 'false' ? '' : word === 'true' ? ` --${flag} ` : ` --${flag}=${value} `;
  });
  return `ray start ${type === 'head' ? '--head ' : ''}${flags.join('')}`;
}

/** The container's own command, then Ray. Undefined if it starts Ray by itself. */
export function startScript(
  { command = [], args = [] }: Container,
  start: string,
): string | undefined {
  const own = [...command, ...args].map((word) => ` ${word} `).join('');
  if (own.includes('ray start')) return undefined;
  return `${own && `${own} && `}ulimit -n \${RAY_START_ULIMIT_OPEN_FILES:-65536}; ${start}`;
}
