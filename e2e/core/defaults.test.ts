import { expect, test } from '@jest/globals';
import { definitionOf, readSettings } from '@headway-k8s/core/internal';
import { shippedOperator } from '../harness/index.js';

test.each(['jobset', 'training', 'ray', 'queue'])(
  "%s's metrics, which name jobs, need a token unless a flag says otherwise",
  async (name) => {
    const definition = definitionOf(shippedOperator(name).operator);
    const isSecureWith = async (...flags) => (await readSettings(definition, flags)).metricsSecure;
    expect(await isSecureWith()).toBe(true);
    expect(await isSecureWith('--metrics-addr=:8080')).toBe(true);
    expect(await isSecureWith('--metrics-secure=false')).toBe(false);
  },
);
