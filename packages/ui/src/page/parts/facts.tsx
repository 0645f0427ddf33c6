import type { ReactNode } from 'react';

interface Props {
  /** `figures` are the few large numbers at the top of a view. */
  readonly look: 'figures' | 'facts';
  /** One that is undefined is left out. */
  readonly of: Readonly<Record<string, ReactNode>>;
}

export function Facts({ look, of }: Props) {
  return (
    <dl className={look}>
      {Object.entries(of).map(
        ([name, value]) =>
          value !== undefined && (
            <div key={name}>
              <dt>{name}</dt>
              <dd>{value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}
