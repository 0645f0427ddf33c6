// What a view shows in place of its content, or above it.
import { useEffect, useState, type ReactNode } from 'react';
import type { Problem } from '../../protocol.js';
import type { Answer } from '../data/request.js';
import { dateTime, sentence } from '../text/format.js';

const TITLES: Readonly<Record<Problem['kind'], string>> = {
  signedOut: 'You are not signed in',
  forbidden: 'You may not see this',
  notFound: 'Not found',
  disconnected: 'Disconnected',
  refused: 'This cannot be shown',
};

export function Loading() {
  const [seconds, setSeconds] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => setSeconds((before) => before + 1), 1000);
    return () => clearInterval(timer);
  }, []);
  return (
    <div className="card loading" role="status">
      <span className="for-readers">Loading</span>
      {seconds > 0 && (
        <p className="small" aria-hidden>
          Reading the cluster… {seconds} s
        </p>
      )}
      <i />
      <i />
      <i />
    </div>
  );
}

export function Empty({
  title,
  children,
}: {
  readonly title: string;
  readonly children?: ReactNode;
}) {
  return (
    <div className="card empty">
      <h2>{title}</h2>
      {children && <p>{children}</p>}
    </div>
  );
}

interface Props<T> {
  readonly answer: Answer<T>;
  /** What to do if it is forbidden. */
  readonly ifForbidden?: string;
  /** Set for a part of a view that already tells of an outage. */
  readonly isPart?: boolean;
  readonly children: (data: T) => ReactNode;
}

export function Answered<T>({
  answer: { data, at = 0, problem },
  ifForbidden,
  isPart,
  children,
}: Props<T>) {
  if (data !== undefined) {
    return (
      <>
        {problem && !isPart && (
          <p className="notice bad" role="alert">
            <strong>Disconnected.</strong> {sentence(problem.message)} This is how it was on{' '}
            {dateTime(at)}. Trying again…
          </p>
        )}
        {children(data)}
      </>
    );
  }
  if (!problem) return <Loading />;
  const advice = { forbidden: ifForbidden, disconnected: 'Trying again…' }[problem.kind as string];
  return (
    <div className="card empty" role="alert">
      <h2>{TITLES[problem.kind]}</h2>
      {advice && <p>{advice}</p>}
      {problem.kind === 'forbidden' ? (
        <details className="unseen">
          <summary>What was refused</summary>
          <p>{sentence(problem.message)}</p>
        </details>
      ) : (
        <p className={advice && 'small'}>{sentence(problem.message)}</p>
      )}
    </div>
  );
}

/** What could not be read, so that a gap is never taken for an absence. */
export function Unseen({ what }: { readonly what: readonly string[] }) {
  if (what.length === 0) return null;
  return (
    <details className="unseen">
      <summary>Some of this could not be read</summary>
      <ul>
        {what.map((one) => (
          <li key={one}>{one}</li>
        ))}
      </ul>
    </details>
  );
}
