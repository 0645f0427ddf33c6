// Parses the dashboard's replies. They are untrusted, as a proxy may answer in its place.
import { schemaErrors, timestamp } from '@headway-k8s/core';
import Type, { type Static } from 'typebox';

export interface DashboardReply {
  readonly status: number;
  readonly text: string;
}

export const orNull = <Schema extends Type.TSchema>(schema: Schema) =>
  Type.Optional(Type.Union([schema, Type.Null()]));
const milliseconds = orNull(Type.Number({ minimum: 0, maximum: Date.UTC(9999, 0) }));

const details = Type.Object({
  status: Type.Enum(['PENDING', 'RUNNING', 'SUCCEEDED', 'FAILED', 'STOPPED']),
  message: orNull(Type.String()),
  start_time: milliseconds,
  end_time: milliseconds,
});

export interface JobReport {
  readonly status: Static<typeof details>['status'];
  readonly message?: string;
  readonly startTime?: string;
  readonly endTime?: string;
}

/** Without `job`, Ray has said that it has none of that id. */
export interface RayAnswer {
  readonly job?: JobReport;
  /** Only in an answer recalled from the status: the operator is timing an outage, so Ray said nothing. */
  readonly outage?: true;
}

const MAX_MESSAGE_LENGTH = 32_768;
const MAX_EXCERPT_LENGTH = 300;

export function isFinal(status: string | undefined): boolean {
  return status === 'SUCCEEDED' || status === 'FAILED' || status === 'STOPPED';
}

/** The phrases with which Ray begins a failed job's message. */
const KNOWN_FAILURE =
  /^(Job entrypoint command failed with exit code -?\d+|runtime_env setup failed|Job supervisor actor (died|could not be scheduled|failed to start))/;

/** What may be told of a failure outside the job's status. The rest can be the job's own output. */
export const summaryOfFailure = (message = ''): string =>
  `${KNOWN_FAILURE.exec(message)?.[0] ?? 'Ray reports that the job has failed'}.`;

export function parse(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/**
 * The error in a reply: the `message` of an API server's `Status`, or the last line of a traceback.
 */
export function failureOf({ status, text }: DashboardReply): Error {
  const { message } = Object(parse(text)) as { message?: unknown };
  const words =
    typeof message === 'string'
      ? message
      : (text.split('\n').findLast((line) => /\w/.test(line)) ?? '');
  return new Error(`it answers ${status}${words && ': '}${words.slice(0, MAX_EXCERPT_LENGTH)}`);
}

/**
 * Whether Ray has no such job. The text is checked, as a proxy also gives 404 for a missing Service
 * or path.
 */
export function isUnknownJob({ status, text }: DashboardReply): boolean {
  return status === 404 && /^Job .* does not exist/s.test(text);
}

export function readJob(reply: DashboardReply): RayAnswer {
  if (isUnknownJob(reply)) return {};
  if (reply.status !== 200) throw failureOf(reply);
  const body = parse(reply.text);
  const [fault] = schemaErrors(details, body);
  if (fault)
    throw new Error(`its answer is not a Ray job: ${fault.field || 'it'} ${fault.message}`);
  const { status, message, start_time: start, end_time: end } = body as Static<typeof details>;
  return {
    job: {
      status,
      message: message?.slice(0, MAX_MESSAGE_LENGTH),
      startTime: start ? timestamp(start) : undefined,
      endTime: end ? timestamp(end) : undefined,
    },
  };
}

/**
 * Throws unless Ray has the job. Ray's 500 for an id in use means that an earlier try went through.
 */
export function checkSubmitted(reply: DashboardReply): void {
  const isRepeat = reply.status >= 400 && /submission_id \S* already exists/.test(reply.text);
  if (reply.status !== 200 && !isRepeat) throw failureOf(reply);
}
