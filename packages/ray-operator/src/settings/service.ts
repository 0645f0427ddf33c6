import { serveSource, type ServeSource } from '../dashboard/serve.source.js';
import type { DashboardSettings, JobSettings } from './job.js';

export interface ServiceSettings extends DashboardSettings {
  readonly source: ServeSource;
}

/** A service reaches its dashboards as a job does. */
export function serviceSettingsOf({ cluster, route, source }: JobSettings): ServiceSettings {
  const { intervalMs, timeoutMs } = source;
  return { cluster, route, source: serveSource({ intervalMs, timeoutMs }) };
}
