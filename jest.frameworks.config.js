import slowSuite from './jest.slow-suite.js';

const { maxWorkers, verbose, ...e2e } = slowSuite;

/** `name` is also that of the project's file in e2e/frameworks/requirements. */
const project = (name, files) => ({
  ...e2e,
  displayName: name,
  testMatch: [`<rootDir>/e2e/frameworks/${files}.test.ts`],
  testEnvironment: '<rootDir>/e2e/frameworks/python-environment.js',
});

export default {
  maxWorkers,
  verbose,
  testTimeout: 600_000,
  projects: [
    project('training', '!(ray*)'),
    project('ray-newest', 'ray*'),
    project('ray-oldest', 'ray'),
  ],
};
