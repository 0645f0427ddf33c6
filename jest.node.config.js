import slowSuite from './jest.slow-suite.js';

export default {
  ...slowSuite,
  displayName: 'real Node',
  testMatch: ['<rootDir>/e2e/real-node/*.node.ts'],
  // The emulated Node starts about this many Pods at once without falling behind.
  maxConcurrency: 3,
  testTimeout: 1_800_000,
};
