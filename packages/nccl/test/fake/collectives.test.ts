import { collectiveScenarios } from '../scenarios/collectives.js';
import { ranksOn } from '../support/ranks.js';

const machine = { isFake: true };

collectiveScenarios(ranksOn(machine), machine);
