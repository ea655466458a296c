#!/usr/bin/env node
// It exists before the build does, so that npm can link it.
import { main } from '../dist/cli/main.js';

await main();
