import { expect, test } from '@jest/globals';
import { dashboardFindings } from './dashboards.js';

test("the dashboard's port is found behind an injected container", async () => {
  const ray = { name: 'ray', ports: [{ name: 'dashboard', containerPort: 9000 }] };
  const head = {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { name: 'head', namespace: 'ns' },
    spec: { containers: [{ name: 'istio-proxy' }, ray] },
  };
  const context = { list: async ({ kind }) => ({ found: kind === 'Pod' ? [head] : [] }) };
  const instance = { ownNamespace: 'system', settings: { flags: {}, fields: {} } };
  const [{ message }] = await dashboardFindings(context, instance);
  expect(message).toContain('on port 9000');
});
