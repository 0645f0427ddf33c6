const BAR_CELLS = 10;

/** A usage bar. Any use fills at least one cell, and only a quota that is all taken fills them all. */
export function bar(used: bigint, quota: bigint): string {
  if (used <= 0n) return '░'.repeat(BAR_CELLS);
  if (used >= quota) return '█'.repeat(BAR_CELLS) + (used > quota ? '+' : '');
  const filled = Math.max(1, Number((used * BigInt(BAR_CELLS)) / quota));
  return '█'.repeat(filled).padEnd(BAR_CELLS, '░');
}
