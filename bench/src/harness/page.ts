// The parts of docs/performance.md that runs write: a table for each suite, and a list of machines.
import { describeMachine, type Results, suiteTable } from './report.js';

function markers(page: string, name: string): RegExpExecArray {
  const found = new RegExp(`<!-- ${name} -->(.*?)<!-- end -->`, 's').exec(page);
  if (!found) throw new Error(`The page has no markers for ${name}.`);
  return found;
}

export function readPart(page: string, name: string): string {
  return markers(page, name)[1]?.trim() ?? '';
}

function writePart(page: string, name: string, text: string): string {
  return page.replace(markers(page, name)[0], () => `<!-- ${name} -->\n\n${text}\n\n<!-- end -->`);
}

/** Each line is such as "- `calls`, `files`: GPU …", and is one run's. */
function listMachines(list: string, results: Results): string {
  const fresh = results.suites.map(({ name }) => `\`${name}\``);
  const earlier = Array.from(list.matchAll(/^- (.*?): (.*)$/gm), ([, names = '', machine]) => ({
    names: names.split(', ').filter((name) => !fresh.includes(name)),
    machine,
  }));
  return [...earlier, { names: fresh, machine: `${describeMachine(results)}.` }]
    .filter(({ names }) => names.length > 0)
    .map(({ names, machine }) => `- ${names.join(', ')}: ${machine}`)
    .join('\n');
}

/** The suites that the run lacks keep their tables and their machines. */
export function withResults(page: string, results: Results): string {
  return results.suites.reduce(
    (text, suite) => writePart(text, suite.name, suiteTable(suite)),
    writePart(page, 'machine', listMachines(readPart(page, 'machine'), results)),
  );
}
