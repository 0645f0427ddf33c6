import { describeFieldErrors, schemaErrors, type Container, type Draft } from '@headway-k8s/core';
import { PYTORCH_INIT_REQUESTS, Shape, stoppableScript } from '@headway-k8s/jobs';
import { parse } from 'yaml';

/** The init containers that hold a worker back until this name resolves. */
export type WaitForMaster = (address: string) => Draft<Container>[];

interface InitContainerOptions {
  readonly image: string;
  readonly tries: number;
}

const SCRIPT = [
  'resolves() {',
  '  getent hosts "$1" >/dev/null 2>&1 && return',
  // BusyBox's nslookup fails if any suffix of the search path is unknown, so its answer is read.
  '  case `nslookup "$1" 2>/dev/null` in *Name:*Address*) ;; *) return 1 ;; esac',
  '}',
  'left=$2',
  'until resolves "$1"; do',
  '  left=$((left - 1))',
  '  [ "$left" -gt 0 ] || { echo "$1 does not resolve"; exit 1; }',
  '  echo "waiting for $1"',
  '  sleep 2',
  'done',
].join('\n');

export function builtInWait({ image, tries }: InitContainerOptions): WaitForMaster {
  return (address) => [
    {
      name: 'init-pytorch',
      image,
      imagePullPolicy: 'IfNotPresent',
      command: ['sh', '-c', stoppableScript(SCRIPT), 'init-pytorch', address, String(tries)],
      resources: {
        requests: { ...PYTORCH_INIT_REQUESTS },
        limits: { cpu: '100m', memory: '20Mi' },
      },
    },
  ];
}

const ADDRESS = 'headway-master-address';

/** The init containers from an administrator's YAML template. Throws if that cannot be used. */
export function templatedWait(
  template: string,
  { image, tries }: InitContainerOptions,
): WaitForMaster {
  const values = new Map([
    ['.MasterAddr', ADDRESS],
    ['.InitContainerImage', image],
    ['.MaxTries', String(tries)],
  ]);
  const filled = template.replace(/\{\{(.*?)\}\}/gs, (whole, action: string) => {
    const value = values.get(action.trim());
    if (value === undefined)
      throw new Error(
        `${whole} is not one of ${[...values.keys()].map((name) => `{{${name}}}`).join(', ')}`,
      );
    return value;
  });
  const containers: unknown = parse(filled, { prettyErrors: false });
  const errors = schemaErrors(Shape.namedList, containers);
  if (errors.length > 0)
    throw new Error(`expected a list of containers: ${describeFieldErrors(errors)}`);
  const text = JSON.stringify(containers);
  return (address) => JSON.parse(text.replaceAll(ADDRESS, address)) as Draft<Container>[];
}
