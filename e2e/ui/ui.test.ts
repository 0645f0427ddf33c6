import { afterAll, afterEach, beforeAll, describe, expect } from '@jest/globals';
import { cleanUp } from '../cli/headway.fixture.js';
import { adminScenarios } from './admin.scenarios.js';
import { CHROMIUM, launch } from './chromium.js';
import { Demo } from './demo.fixture.js';
import { researcherScenarios } from './researcher.scenarios.js';
import { safetyScenarios } from './safety.scenarios.js';
import { teamScenarios } from './team.scenarios.js';

if (!CHROMIUM && process.env['CI']) throw new Error('Chromium is not on PATH');

afterAll(cleanUp);

(CHROMIUM ? describe : describe.skip)('the web page, in Chromium', () => {
  const demo = new Demo();
  beforeAll(() => demo.start(launch()), 600_000);
  afterEach(async () => expect(await demo.rest()).toEqual([]));
  afterAll(() => demo.stop(), 600_000);

  describe('for an administrator', () => adminScenarios(demo));
  describe('for a user of one namespace', () => researcherScenarios(demo));
  describe('is safe:', () => safetyScenarios(demo));
  teamScenarios(demo);
});
