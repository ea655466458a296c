// From source, so that a listing or a wrong name needs no build.
import { asksForListing, findExample, listing } from '../../examples/src/catalogue.js';
import { findDriver } from '../../packages/pathfinder/src/index.js';
import { build, prepare } from '../lib/build.js';
import { executeForUser } from '../lib/commands.js';
import { anyToolkit } from '../lib/installs.js';
import { anyLibrary } from '../lib/libraries.js';

export async function run([wanted = '', ...args]: string[]): Promise<void> {
  if (asksForListing(wanted)) return console.log(listing);
  const { name, library } = findExample(wanted);
  async function install(): Promise<void> {
    await anyToolkit();
    if (library) await anyLibrary(library);
  }
  // Without a driver no example can run, so a toolkit would be downloaded for nothing.
  await (findDriver() ? prepare(install) : build());
  executeForUser('examples/dist/run.js', [name, ...args]);
}
