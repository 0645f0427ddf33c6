import { expect, test } from '@jest/globals';
import { proxyFor } from './proxy.js';

test.each([
  ['api.example.com', '', true],
  ['api.example.com', '*', false],
  ['api.example.com', 'other.org, EXAMPLE.com ,', false],
  ['api.example.com', '.example.com', false],
  ['api.example.com', '*.example.com', false],
  ['example.com', '.example.com', true],
  ['myexample.com', 'example.com', true],
  ['example.com', 'example.com:443', false],
  ['example.com:6443', 'example.com:443', true],
  ['10.96.0.1', '10.96.0.0/12', false],
  ['10.96.0.1', '10.0.0.0/16,0.1,10.0.0.0/99,10.0.0.0/,::/0', true],
  ['10.96.0.1:6443', '10.96.0.1:6443', false],
  ['[fd00::1]', 'fd00::/8', false],
  ['[fd00::1]', 'fd00:0::1', false],
  ['[fd00::1]:6443', '[fd00::1]:443', true],
  ['localhost', '', false],
  ['127.0.0.2', '', false],
  ['[::1]', '', false],
])('%s with a NO_PROXY of "%s" goes by the proxy: %s', (host, NO_PROXY, isProxied) => {
  const env = { HTTPS_PROXY: 'proxy:3128', HTTP_PROXY: 'other:1', NO_PROXY };
  const proxy = proxyFor(new URL(`https://${host}`), undefined, env);
  expect(proxy?.href).toBe(isProxied ? 'http://proxy:3128/' : undefined);
});

test("a kubeconfig's proxy-url outranks the variables", () => {
  const env = { HTTPS_PROXY: 'other:1', no_proxy: '*' };
  expect(proxyFor(new URL('https://a'), 'socks5://b:1', env).href).toBe('socks5://b:1');
});
