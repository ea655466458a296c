// The ranks take turns on one GPU, and their kernels spin, so these run alone.
import { describeWithNccl } from '../../../../../test/gpu.js';
import { collectiveScenarios } from '../../scenarios/collectives.js';
import { debugScenarios } from '../../scenarios/debugging.js';
import { lossScenarios } from '../../scenarios/losses.js';
import { ranksOn } from '../../support/ranks.js';

const machine = { isFake: false };
const ranks = ranksOn(machine);

describeWithNccl('collectives', () => collectiveScenarios(ranks, machine));
describeWithNccl('lost ranks', () => lossScenarios(ranks));
describeWithNccl('debug mode', () => debugScenarios(ranks));
