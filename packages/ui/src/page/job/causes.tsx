// What `headway why` says of a job.
import type { Cause, JobSummary, Report } from '@headway-k8s/inspect';
import type { JobAddress } from '../data/links.js';
import { useReply } from '../data/use-reply.js';
import { STATE_TONES, type Tone } from '../parts/badge.js';
import { CopyButton } from '../parts/copy.js';
import { Answered, Unseen } from '../parts/states.js';
import { Elapsed } from '../parts/time.js';
import { dateTime, inWords, withoutUids } from '../text/format.js';
import { adviceOf } from './advice.js';

/** A report may read many logs, so it is asked for less often than the job. */
const PAUSE_MS = 10_000;

const WITHOUT_CAUSE: Readonly<Record<Report['state'], readonly [Tone, string]>> = {
  running: ['good', 'It is running, and nothing is known to be wrong.'],
  succeeded: ['good', 'It has succeeded.'],
  failed: ['bad', 'It has failed.'],
  waiting: ['warn', 'It is waiting.'],
  idle: ['plain', 'It waits for nothing that is known, and none of its Pods is running.'],
  unknown: ['plain', 'Nothing is seen to be wrong, but not all of it could be read.'],
};

function NextStep({ cause }: { readonly cause: Cause }) {
  const { command } = cause;
  return (
    <div className="next">
      <h3>Next step</h3>
      <p>{adviceOf(cause)}</p>
      {command && (
        <div className="command">
          <code>
            {command.split(/(?<= )/).map((word, index) => (
              <span key={index}>{word}</span>
            ))}
          </code>
          <CopyButton text={command} label="Copy the command" />
        </div>
      )}
    </div>
  );
}

const titleOf = ({ kind, name }: Cause['object']) => `${kind} ${name}`;

function CauseCard({
  cause,
  job,
  tone,
}: {
  readonly cause: Cause;
  readonly job: Report['object'];
  readonly tone: Tone;
}) {
  const { reason, message, since, facts, log, wakes } = cause;
  const heldUp = new Set(cause.holdsUp.map(({ object }) => titleOf(object)));
  for (const obvious of [cause.object, job]) heldUp.delete(titleOf(obvious));
  return (
    <section className={`card cause ${tone}`}>
      <div className="found">
        <h2>
          {inWords(reason)}{' '}
          {since && (
            <span className="small">
              {tone !== 'bad' && 'for '}
              <Elapsed at={since} />
              {tone === 'bad' && ' ago'}
            </span>
          )}
        </h2>
        <p>{withoutUids(message)}</p>
        {facts.length > 0 && (
          <ul>
            {facts.map((fact) => (
              <li key={fact}>{fact}</li>
            ))}
          </ul>
        )}
        {log.length > 0 && <pre>{log.join('\n')}</pre>}
        {heldUp.size > 0 && <p className="small">It holds up {[...heldUp].join(', and so ')}.</p>}
        {wakes && <p className="small">It wakes on {wakes}.</p>}
      </div>
      <NextStep cause={cause} />
    </section>
  );
}

function Findings({ report, tone }: { readonly report: Report; readonly tone: Tone }) {
  const { state, causes, timers, warnings, unseen } = report;
  const [plainTone, plainly] = WITHOUT_CAUSE[state];
  return (
    <>
      {causes.length === 0 && <p className={`notice ${plainTone}`}>{plainly}</p>}
      {causes.map((cause) => (
        <CauseCard
          key={`${cause.reason} ${cause.object.name}`}
          cause={cause}
          job={report.object}
          tone={tone}
        />
      ))}
      {timers.map(({ at, effect }) => (
        <p key={effect} className="small">
          On {dateTime(at)}, {effect}.
        </p>
      ))}
      {warnings.map((warning) => (
        <p key={warning} className="small">
          {warning}
        </p>
      ))}
      <Unseen what={unseen} />
    </>
  );
}

export function Causes({
  job,
  summary,
}: {
  readonly job: JobAddress;
  readonly summary: JobSummary;
}) {
  // A new state or wait makes a new question, so the report is never older than the badge beside it.
  const of = [summary.state, summary.waits[0]?.reason].join();
  const answer = useReply('job/why', { ...job, of }, PAUSE_MS);
  const tone = STATE_TONES[summary.state];
  return (
    <Answered answer={answer} isPart>
      {(report) => <Findings report={report} tone={tone === 'good' ? 'warn' : tone} />}
    </Answered>
  );
}
