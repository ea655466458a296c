import { lossScenarios } from '../scenarios/losses.js';
import { ranksOn } from '../support/ranks.js';

const machine = { isFake: true };

lossScenarios(ranksOn(machine));
