import { useTimeText } from '../data/clock.js';
import { dateTime, roughly } from '../text/format.js';

/** How far a time is from now, such as `5 min`. A tenant may have written it, so it may be no time at all. */
export function Elapsed({ at }: { readonly at: string }) {
  const time = Date.parse(at);
  const text = useTimeText((now) => roughly(Math.abs(now - time)));
  if (Number.isNaN(time)) return 'some time';
  return (
    <time dateTime={at} title={dateTime(time)}>
      {text}
    </time>
  );
}
