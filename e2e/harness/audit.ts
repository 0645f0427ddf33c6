import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll } from '@jest/globals';

/** The API server's own record of what these groups ask. Give `flags` to the world. */
export function useAudit(userGroups: string[]) {
  const folder = mkdtempSync(join(tmpdir(), 'headway-audit-'));
  const policy = join(folder, 'policy.json');
  const log = join(folder, 'log');
  const rules = [{ level: 'Metadata', userGroups }];
  writeFileSync(policy, JSON.stringify({ apiVersion: 'audit.k8s.io/v1', kind: 'Policy', rules }));
  afterAll(() => rmSync(folder, { recursive: true, force: true }));
  return {
    flags: { 'kube-apiserver': [`--audit-policy-file=${policy}`, `--audit-log-path=${log}`] },
    /** Each sort of request but reads, refused ones too, and how many reads there were. */
    of(user: string) {
      const lines = readFileSync(log, 'utf8').split('\n').slice(0, -1);
      const events = lines
        .map((line) => JSON.parse(line))
        .filter((event) => event.user.username === user && event.stage === 'RequestReceived');
      const others = events.filter(({ verb }) => !['get', 'list', 'watch'].includes(verb));
      return {
        reads: events.length - others.length,
        others: [...new Set(others.map(({ verb, objectRef }) => `${verb} ${objectRef?.resource}`))],
      };
    },
  };
}
