import { parseDuration, type FieldError, type OperatorSettings } from '@headway-k8s/core';
import { jobSource, type JobSource } from '../dashboard/jobs.source.js';
import { BY_PROXY, BY_SERVICE, routeFault } from '../dashboard/route.js';
import { flagReader } from '../flags.js';
import type { ClusterSettings } from '../raycluster/settings.js';

export interface JobSettings {
  readonly cluster: ClusterSettings;
  readonly route: string;
  readonly source: JobSource;
  readonly statusCheckSeconds: number;
  readonly lingeringSubmitterSeconds: number;
  /** Undefined to follow the job to its end. */
  readonly earlySubmitterSeconds: number | undefined;
  readonly deletesSelf: boolean;
}

// prettier-ignore
export const JOB_FLAGS = [
  { name: 'use-kubernetes-proxy', takes: 'true|false', help: "reach dashboards through the API server, not by their Service's DNS name", default: 'false' },
  { name: 'dashboard-url', takes: 'template', help: 'reach dashboards here instead, such as http://{podIP}:{port}' },
  { name: 'dashboard-poll-interval', takes: 'duration', help: 'the pause between two questions about a job', default: '2s' },
  { name: 'dashboard-timeout', takes: 'duration', help: 'how long to wait for one answer', default: '10s' },
  { name: 'status-check-timeout', takes: 'duration', help: 'how long a dashboard may fail before its job does', default: '300s' },
  { name: 'transition-grace-period', takes: 'duration', help: 'how long a submitter may outlive its job', default: '300s' },
  { name: 'submitter-finished-timeout', takes: 'duration', help: 'how long a job may outlive a submitter Job that completed; 0 for ever', default: '30s' },
  { name: 'delete-rayjob-after-finish', takes: 'true|false', help: 'let shutdownAfterJobFinishes delete the RayJob too' },
];

/** In the Configuration file. */
export const PROXY_FIELD = 'useKubernetesProxy';

export const JOB_VARIABLES = {
  RAYJOB_STATUS_CHECK_TIMEOUT_SECONDS: 'status-check-timeout',
  RAYJOB_DEPLOYMENT_STATUS_TRANSITION_GRACE_PERIOD_SECONDS: 'transition-grace-period',
  DELETE_RAYJOB_CR_AFTER_JOB_FINISHES: 'delete-rayjob-after-finish',
};

export function jobSettingsOf(
  { flags, fields }: OperatorSettings,
  cluster: ClusterSettings,
): JobSettings | { readonly errors: FieldError[] } {
  const errors: FieldError[] = [];
  const refuse = (name: string, message: string) => errors.push({ field: `--${name}`, message });
  const { valueOf, isOn } = flagReader(flags, errors);
  // Upstream's variables are bare numbers of seconds.
  const milliseconds = (name: string, least: 0 | 1) => {
    const text = valueOf(name) ?? JOB_FLAGS.find((flag) => flag.name === name)?.default ?? '';
    const value = parseDuration(text.replace(/^\d+$/, '$&s')) ?? -1;
    if (value < least) refuse(name, `must be a duration ${least ? 'above 0 ' : ''}such as 30s`);
    return value;
  };

  const url = valueOf('dashboard-url');
  const inFile = fields[PROXY_FIELD] ?? false;
  if (typeof inFile !== 'boolean')
    errors.push({ field: PROXY_FIELD, message: 'must be true or false' });
  const usesProxy = isOn('use-kubernetes-proxy', inFile === true);
  const fault = url && (usesProxy ? 'cannot go with --use-kubernetes-proxy' : routeFault(url));
  if (fault) refuse('dashboard-url', fault);
  const settings = {
    cluster,
    route: url ?? (usesProxy ? BY_PROXY : BY_SERVICE),
    source: jobSource({
      intervalMs: milliseconds('dashboard-poll-interval', 1),
      timeoutMs: milliseconds('dashboard-timeout', 1),
    }),
    statusCheckSeconds: milliseconds('status-check-timeout', 1) / 1000,
    lingeringSubmitterSeconds: milliseconds('transition-grace-period', 0) / 1000,
    earlySubmitterSeconds: milliseconds('submitter-finished-timeout', 0) / 1000 || undefined,
    deletesSelf: isOn('delete-rayjob-after-finish', false),
  };
  return errors.length > 0 ? { errors } : settings;
}
