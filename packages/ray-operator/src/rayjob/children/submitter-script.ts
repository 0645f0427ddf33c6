// The shell script of a submitter. The kubelet reads it first, and expands `$(NAME)` and `$$`.
import { stringifyJson } from '@headway-k8s/core';
import { stoppableScript } from '@headway-k8s/jobs';
import type { JobRequest } from '../spec/request.js';
import { compoundCommand } from './entrypoint.js';

export interface SubmitterOptions {
  /** The dashboard's host and port. */
  readonly dashboard: string;
  readonly id: string;
  /** Left out to follow a job that Ray already has, and never submit it again. */
  readonly request?: JobRequest;
  /** Whether it may be run again, and must then pick up the job that it submitted before. */
  readonly mayRestart: boolean;
}

export const escapeForKubelet = (text: string): string => text.replaceAll('$', '$$$$');

function shellWord(text: string): string {
  return /^[\w.:/=@-]+$/.test(text) ? text : escapeForKubelet(`'${text.replaceAll("'", "'\\''")}'`);
}

function option(name: string, value: object | number | string | undefined): string[] {
  if (value === undefined) return [];
  if (typeof value === 'number') return [name, value.toFixed(6)];
  return [name, shellWord(typeof value === 'string' ? value : stringifyJson(value))];
}

/**
 * After this many failed status checks in a row the submitter fails, and the operator follows the
 * job without it.
 */
const MAX_STATUS_FAILURES = 5;

const IS_HEALTHY =
  'import sys, urllib.request; sys.exit(b"success" not in urllib.request.urlopen(sys.argv[1], timeout=10).read())';

function linesOf({ dashboard, id, request, mayRestart }: SubmitterOptions): string[] {
  const url = `http://${dashboard}`;
  const ray = (verb: string, ...rest: string[]) =>
    ['ray job', verb, '--address', shellWord(url), ...rest].join(' ');
  const awaitHead = [
    `until python -c '${IS_HEALTHY}' ${shellWord(`${url}/api/gcs_healthz`)} >/dev/null 2>&1; do`,
    `  echo Waiting for the Ray dashboard at ${shellWord(url)}; sleep 2`,
    'done',
  ];
  // A single command is shell text, and ends its line so that a comment in it hides nothing.
  const submit = (job: JobRequest, ...more: string[]) =>
    ray(
      'submit',
      ...more,
      ...option('--runtime-env-json', job.runtime_env),
      ...option('--metadata-json', job.metadata),
      ...option('--submission-id', id),
      ...option('--entrypoint-num-cpus', job.entrypoint_num_cpus),
      ...option('--entrypoint-num-gpus', job.entrypoint_num_gpus),
      ...option('--entrypoint-resources', job.entrypoint_resources),
      '--',
      ...(compoundCommand(job.entrypoint)?.map(shellWord) ?? [job.entrypoint.trim()]),
    );
  if (request && !mayRestart) return [...awaitHead, submit(request)];

  const status = ray('status', shellWord(id));
  const logs = ray('logs', '--follow', shellWord(id));
  return [
    ...awaitHead,
    ...(request
      ? [`if ! ${status} >/dev/null 2>&1; then`, submit(request, '--no-wait'), 'fi']
      : []),
    logs,
    // `ray job logs` exits 0 on a broken stream too, so only the job's status shows that it is
    // over.
    `job_status() { ${status} 2>&1; }`,
    'failures=0',
    'while true; do',
    '  if answer=`job_status`; then',
    `    echo "$answer" | grep -Eq 'Status for job .*(PENDING|RUNNING)' || break`,
    `    failures=0; sleep 2; ${logs}`,
    '  else',
    `    (( ++failures < ${MAX_STATUS_FAILURES} )) || { echo "$answer"; exit 1; }`,
    '    sleep 2',
    '  fi',
    'done',
  ];
}

export const submitterScript = (options: SubmitterOptions): string =>
  stoppableScript(linesOf(options).join('\n'));
