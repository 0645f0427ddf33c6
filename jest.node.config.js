import slowSuite from './jest.slow-suite.js';

export default {
  ...slowSuite,
  displayName: 'real Node',
  testMatch: ['<rootDir>/e2e/real-node/*.node.ts'],
  testTimeout: 1_800_000,
};
