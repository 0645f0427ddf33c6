import type { Moment } from '@headway-k8s/inspect/details';
import type { Tone } from '../parts/badge.js';
import { dateTime, ordinal, withoutUids } from '../text/format.js';

const TONES: Readonly<Record<Moment['step'], Tone>> = {
  Created: 'plain',
  Queued: 'info',
  Resumed: 'info',
  Admitted: 'info',
  Started: 'good',
  Stalled: 'warn',
  Restarted: 'warn',
  Preempted: 'warn',
  Evicted: 'warn',
  Suspended: 'plain',
  Succeeded: 'good',
  Failed: 'bad',
};

export function Timeline({ moments }: { readonly moments: readonly Moment[] }) {
  return (
    <ol className="card timeline" aria-label="Timeline">
      {moments.map(({ at, step, message, count = 1 }) => (
        <li key={`${step} ${at}`} className={TONES[step]}>
          <strong>
            {step}
            {count > 1 && <span className="small"> {ordinal(count)} time</span>}
          </strong>
          <span>{withoutUids(message)}</span>
          <time className="small" dateTime={at}>
            {dateTime(at)}
          </time>
        </li>
      ))}
    </ol>
  );
}
