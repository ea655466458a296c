import { threadScenarios } from '../scenarios/threads.js';
import { ranksOn } from '../support/ranks.js';

threadScenarios(ranksOn({ isFake: true }));
