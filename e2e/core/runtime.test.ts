import { describe } from '@jest/globals';
import { useWorld } from '../harness/index.js';
import { memory } from './memory.scenarios.js';
import { waits } from './waits.scenarios.js';
import { wakeUps } from './wake-ups.scenarios.js';
import { crdFor, Widget } from './widgets.js';
import { writes } from './writes.scenarios.js';

const world = useWorld({ crds: [crdFor(Widget)], nodes: 0 });

describe('whatever a decision reads wakes it', () => wakeUps(world));
describe('writes', () => writes(world));
describe('what tenants write', () => memory(world));
describe('waits', () => waits(world));
