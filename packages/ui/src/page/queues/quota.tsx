import type { Quota } from '../../protocol.js';
import { Bar } from '../parts/bar.js';
import { sentence, share } from '../text/format.js';

function remarkOn({ resource, borrowed = 0, borrowingLimit, lendingLimit }: Quota): string {
  const limit = (verb: string, amount?: number) =>
    amount !== undefined &&
    (amount > 0 ? `may ${verb} ${share(resource, amount)}` : `may not ${verb}`);
  const clauses = [
    borrowed > 0 && `borrows ${share(resource, borrowed)}`,
    limit('borrow', borrowingLimit),
    limit('lend', lendingLimit),
  ].filter(Boolean);
  return clauses.length > 0 ? `it ${clauses.join(', and ')}` : '';
}

export function Quotas({ usage }: { readonly usage: readonly Quota[] }) {
  if (usage.length === 0) return null;
  return (
    <ul className="quotas">
      {usage.map((one) => {
        const { flavor, resource, used, quota, borrowed = 0 } = one;
        const remark = remarkOn(one);
        return (
          <li key={`${flavor} ${resource}`}>
            <span>
              {resource} <span className="small">{flavor}</span>
            </span>
            <span className="amount">{share(resource, used, quota)}</span>
            {quota !== undefined && (
              <Bar whole={Math.max(quota, used)} parts={{ used: used - borrowed, borrowed }} />
            )}
            {remark && <span className="small">{sentence(remark)}</span>}
          </li>
        );
      })}
    </ul>
  );
}
