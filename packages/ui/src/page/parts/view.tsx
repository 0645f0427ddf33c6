import type { ReactNode } from 'react';

interface Props {
  readonly title: string;
  readonly isTitleHidden?: boolean;
  /** Beside the title. */
  readonly aside?: ReactNode;
  readonly children: ReactNode;
}

export function View({ title, isTitleHidden, aside, children }: Props) {
  return (
    <>
      <title>{title === 'Headway' ? title : `${title} · Headway`}</title>
      <div className={isTitleHidden ? 'for-readers' : 'view-title'}>
        <h1>{title}</h1>
        {aside}
      </div>
      {children}
    </>
  );
}
