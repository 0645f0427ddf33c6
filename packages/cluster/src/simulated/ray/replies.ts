// What Ray's dashboard answers under /api/jobs/, as Ray 2.52 does.

export interface SimulatedJob {
  status: 'PENDING' | 'RUNNING' | 'SUCCEEDED' | 'FAILED' | 'STOPPED';
  /** Milliseconds since the epoch. */
  readonly startTime: number;
  endTime?: number;
  /** In place of the usual message for its status. */
  message?: string;
  /** The body of the request that submitted it, if one did. */
  readonly submitted?: Readonly<Record<string, unknown>>;
}

export interface Reply {
  readonly status: number;
  /** Text, or an object to send as JSON. */
  readonly body: string | object;
}

const MESSAGES = {
  PENDING: 'Job has not started yet.',
  RUNNING: 'Job is currently running.',
  SUCCEEDED: 'Job finished successfully.',
  FAILED: 'Job entrypoint command failed with exit code 1',
  STOPPED: 'Job was intentionally stopped.',
};
const EXIT_CODES: Partial<Record<SimulatedJob['status'], number>> = { SUCCEEDED: 0, FAILED: 1 };

export const isRunning = ({ status }: SimulatedJob) => ['PENDING', 'RUNNING'].includes(status);

const traceback = (status: number, error: string): Reply => ({
  status,
  body: `Traceback (most recent call last):\n  ...\n${error}\n`,
});

export const replies = {
  noRoute: { status: 404, body: '404: Not Found' },
  noEntrypoint: traceback(
    400,
    "TypeError: JobSubmitRequest.__init__() missing 1 required positional argument: 'entrypoint'",
  ),
  unknown: (id: string): Reply => ({ status: 404, body: `Job ${id} does not exist` }),
  taken: (id: string): Reply =>
    traceback(
      500,
      `ValueError: Job with submission_id ${id} already exists. Please use a different submission_id.\n.`,
    ),
  submitted: (id: string): Reply => ({ status: 200, body: { job_id: id, submission_id: id } }),
  stopped: (stopped: boolean): Reply => ({ status: 200, body: { stopped } }),
  details: (
    id: string,
    { status, startTime, endTime, message, submitted = {} }: SimulatedJob,
  ): Reply => ({
    status: 200,
    body: {
      type: 'SUBMISSION',
      job_id: null,
      submission_id: id,
      driver_info: null,
      status,
      entrypoint: submitted['entrypoint'] ?? '',
      message: message ?? MESSAGES[status],
      error_type: status === 'FAILED' ? 'JOB_ENTRYPOINT_COMMAND_ERROR' : null,
      start_time: startTime,
      end_time: endTime ?? null,
      metadata: submitted['metadata'] ?? null,
      runtime_env: submitted['runtime_env'] ?? null,
      driver_agent_http_address: null,
      driver_node_id: null,
      driver_exit_code: EXIT_CODES[status] ?? null,
    },
  }),
};
