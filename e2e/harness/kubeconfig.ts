/** The text of a kubeconfig with one context. */
export function kubeconfigText(cluster: object, user?: object) {
  return JSON.stringify({
    apiVersion: 'v1',
    kind: 'Config',
    'current-context': 'test',
    contexts: [{ name: 'test', context: { cluster: 'test', user: user && 'test' } }],
    clusters: [{ name: 'test', cluster }],
    users: user && [{ name: 'test', user }],
  });
}
