import {
  mergeUnseen,
  readUsage,
  USAGE_GROUPINGS,
  wastedHours,
  type Connection,
} from '@headway-k8s/inspect';
import type { Replies } from '../protocol.js';
import { ProblemError } from './problems.js';
import { namespaceIn, type Query } from './query.js';

const DAY_MS = 86_400_000;

export async function readGpuHours(
  connection: Connection,
  query: Query,
  prometheus?: string,
): Promise<Replies['usage']> {
  const by = USAGE_GROUPINGS.find((one) => one === query.by);
  if (!by || !/^[1-9]\d?$/.test(query.days ?? ''))
    throw new ProblemError('refused', 'The request needs a grouping, and from 1 to 99 days.');
  const asked = { namespace: namespaceIn(query), sinceMs: Number(query.days) * DAY_MS, prometheus };
  const [report, { rows }] = await Promise.all([
    readUsage(connection, { ...asked, by }),
    readUsage(connection, { ...asked, by: 'reason' }),
  ]);
  const losses = rows.map((row) => ({ name: row.name, hours: wastedHours(row) }));
  return { ...report, losses, unseen: mergeUnseen(report.unseen) };
}
