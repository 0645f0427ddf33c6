import {
  readFlags,
  Takes,
  type FieldError,
  type Flags,
  type OperatorSettings,
} from '@headway-k8s/core';
import { jobSource, type JobSource } from '../dashboard/jobs.source.js';
import { BY_PROXY, BY_SERVICE, routeFault } from '../dashboard/route.js';
import type { ClusterSettings } from './cluster.js';

export interface DashboardSettings {
  readonly cluster: ClusterSettings;
  readonly route: string;
}

export interface JobSettings extends DashboardSettings {
  readonly source: JobSource;
  readonly statusCheckSeconds: number;
  readonly lingeringSubmitterSeconds: number;
  /** Undefined to follow the job to its end. */
  readonly earlySubmitterSeconds: number | undefined;
  readonly deletesSelf: boolean;
}

const DURATION = Takes.duration({ bareSeconds: true });
const ABOVE_ZERO = Takes.duration({ bareSeconds: true, aboveZero: true });

export const JOB_FLAGS = {
  usesProxy: {
    name: 'use-kubernetes-proxy',
    ...Takes.boolean,
    default: 'false',
    field: 'useKubernetesProxy',
    help: "Reach dashboards through the API server, which works from anywhere. Otherwise the head Service's DNS name is used, which works inside the cluster.",
  },
  url: {
    name: 'dashboard-url',
    ...Takes.text('template'),
    help: "Reach dashboards here instead. It may hold `{podIP}`, `{port}`, `{host}`, `{service}`, `{cluster}` and `{namespace}`, so `http://{podIP}:{port}` is the Pod's address.",
  },
  intervalMs: {
    name: 'dashboard-poll-interval',
    ...ABOVE_ZERO,
    default: '2s',
    help: "The time between polls of a job's status, or of Serve's. A job is also polled at once when its submitter exits.",
  },
  timeoutMs: {
    name: 'dashboard-timeout',
    ...ABOVE_ZERO,
    default: '10s',
    help: 'How long to wait for one answer. An answer is also limited to 4 Mi characters, or 16 Mi for Serve.',
  },
  statusCheckMs: {
    name: 'status-check-timeout',
    ...ABOVE_ZERO,
    default: '300s',
    variable: 'RAYJOB_STATUS_CHECK_TIMEOUT_SECONDS',
    help: 'How long a dashboard may fail before its job does.',
  },
  lingeringSubmitterMs: {
    name: 'transition-grace-period',
    ...DURATION,
    default: '300s',
    variable: 'RAYJOB_DEPLOYMENT_STATUS_TRANSITION_GRACE_PERIOD_SECONDS',
    help: 'How long a submitter may outlive its job.',
  },
  earlySubmitterMs: {
    name: 'submitter-finished-timeout',
    ...DURATION,
    default: '30s',
    help: 'How long a job may outlive a submitter Job that has completed. `0` follows the job to its end instead.',
  },
  deletesSelf: {
    name: 'delete-rayjob-after-finish',
    ...Takes.boolean,
    default: 'false',
    variable: 'DELETE_RAYJOB_CR_AFTER_JOB_FINISHES',
    field: 'deleteRayJobAfterJobFinishes',
    help: 'Let `shutdownAfterJobFinishes` delete the RayJob too.',
  },
} satisfies Flags;

export function jobSettingsOf(
  given: OperatorSettings,
  cluster: ClusterSettings,
): JobSettings | { readonly errors: FieldError[] } {
  const errors: FieldError[] = [];
  const { usesProxy, url, intervalMs, timeoutMs, ...flags } = readFlags(JOB_FLAGS, given, errors);
  const fault = url && (usesProxy ? 'cannot go with --use-kubernetes-proxy' : routeFault(url));
  if (fault) errors.push({ field: '--dashboard-url', message: fault });
  if (errors.length > 0) return { errors };

  return {
    cluster,
    route: url ?? (usesProxy ? BY_PROXY : BY_SERVICE),
    source: jobSource({ intervalMs, timeoutMs }),
    statusCheckSeconds: flags.statusCheckMs / 1000,
    lingeringSubmitterSeconds: flags.lingeringSubmitterMs / 1000,
    earlySubmitterSeconds: flags.earlySubmitterMs / 1000 || undefined,
    deletesSelf: flags.deletesSelf,
  };
}
