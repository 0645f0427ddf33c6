// What Ray's dashboard answers under /api/serve/applications/.
import type { Reply } from './replies.js';

interface ApplicationConfig {
  readonly name?: string;
  readonly import_path?: unknown;
  /** `simulatedStatus` is the status that the application reaches, in place of `RUNNING`. */
  readonly args?: { readonly simulatedStatus?: string };
}

/** Serve on one simulated cluster. */
export interface SimulatedServe {
  /** The last config that it took. Without one, Serve has not started. */
  config?: {
    readonly applications: readonly ApplicationConfig[];
    readonly target_capacity?: number;
  };
  /** The status of the head's proxy. By default, `HEALTHY`. */
  proxy?: string;
}

const HEAD_NODE = 'head';
const BROKEN =
  "Traceback (most recent call last):\n  ...\nModuleNotFoundError: No module named 'model'\n";

function describe({ name = 'default', args }: ApplicationConfig) {
  const status = args?.simulatedStatus ?? 'RUNNING';
  const main = { name: 'Main', status: status === 'RUNNING' ? 'HEALTHY' : 'UPDATING', message: '' };
  const isBroken = status === 'DEPLOY_FAILED';
  return [
    name,
    { name, status, message: isBroken ? BROKEN : '', deployments: isBroken ? {} : { Main: main } },
  ] as const;
}

export function serveDetails({ config, proxy = 'HEALTHY' }: SimulatedServe): Reply {
  const body = {
    controller_info: config ? { node_id: HEAD_NODE } : {},
    proxies: config ? { [HEAD_NODE]: { node_id: HEAD_NODE, status: proxy } } : {},
    applications: Object.fromEntries((config?.applications ?? []).map(describe)),
    target_capacity: config?.target_capacity ?? null,
  };
  return { status: 200, body };
}

export function deploy(serve: SimulatedServe, body: Readonly<Record<string, unknown>>): Reply {
  const { applications } = body;
  const isWhole = (one: ApplicationConfig | null) => typeof one?.import_path === 'string';
  if (!Array.isArray(applications) || !applications.every(isWhole))
    return {
      status: 400,
      body: '1 validation error for ServeDeploySchema\nimport_path\n  Field required',
    };
  serve.config = { ...body, applications };
  return { status: 200, body: '' };
}
