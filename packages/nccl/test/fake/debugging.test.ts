import { debugScenarios } from '../scenarios/debugging.js';
import { ranksOn } from '../support/ranks.js';

const machine = { isFake: true };

debugScenarios(ranksOn(machine));
