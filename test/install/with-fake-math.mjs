// Preloaded in place of a GPU and the math libraries. At exit it prints their work, and any misuse.
import { fake, fakeMath } from '../fake-math/load.mjs';

process.on('exit', () => {
  for (const { name, runs } of fakeMath.takeCalls()) if (runs) console.log(`Queued ${name}`);
  for (const { kernel } of fake.takeLaunches()) console.log(`Launched ${kernel}`);
  for (const violation of fake.takeViolations()) console.error(violation);
});
