import { beforeAll, describe } from '@jest/globals';
import { contentsScenarios } from './contents.scenarios.js';
import { guideScenarios } from './guide.scenarios.js';
import { packAll, SLOW } from '../packages/npm.fixture.js';
import { programScenarios } from './programs.scenarios.js';

const tarballs = {};
beforeAll(async () => void Object.assign(tarballs, await packAll()), SLOW);

describe('the tarballs', () => contentsScenarios(tarballs));
describe('the packed programs', () => programScenarios(tarballs));
describe('the guide to writing an operator', () => guideScenarios(tarballs));
