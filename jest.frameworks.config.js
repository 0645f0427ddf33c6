import slowSuite from './jest.slow-suite.js';

export default {
  ...slowSuite,
  displayName: 'frameworks',
  testMatch: ['<rootDir>/e2e/frameworks/*.test.ts'],
  globalSetup: '<rootDir>/e2e/frameworks/install-python.js',
  testTimeout: 600_000,
};
