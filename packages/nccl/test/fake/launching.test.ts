import { launchScenarios } from '../scenarios/launching.js';

const fakes = new URL('../../../../test/fake-nccl/load.mjs', import.meta.url);

launchScenarios({ NODE_OPTIONS: `${process.env.NODE_OPTIONS ?? ''} --import ${fakes.href}` });
