import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { folderWith, rejectionOf } from '../../test/support.js';
import { run } from '../backport.js';
import { changeset, manifests, mockProgram, Scratch, useBareEnvironment } from './support.js';

useBareEnvironment();

const source = 'packages/core/src/a.ts';
const other = 'packages/core/src/b.ts';
const bindings = 'packages/bindings/src/a.ts';
const drifted = 'packages/core/src/drifted.ts';
const branch = 'release/core-0.1';

/** Core has had 0.1.9, 0.1.10 and 0.2.0. */
function history() {
  const files = { [source]: 'old', [other]: 'old', [bindings]: 'old', [drifted]: 'old' };
  const repo = Scratch.with({ ...manifests({ core: '0.1.9' }), ...files });
  repo.git('tag', '@cuda-ts/core@0.1.9');
  repo.git('tag', '@cuda-ts/bindings@0.1.0');
  const tagged = repo.commit('Version packages', manifests({ core: '0.1.10' }));
  repo.git('tag', '--message=Release', '@cuda-ts/core@0.1.10');
  repo.commit('Add a feature', { ...manifests({ core: '0.2.0' }), [drifted]: 'feature' });
  repo.git('tag', '@cuda-ts/core@0.2.0');
  return { repo, tagged, origin: repo.addOrigin() };
}

/** Returns what it printed. */
async function backport(repo: Scratch, ...args: string[]) {
  const lines: string[] = [];
  for (const method of ['log', 'warn'] as const) {
    vi.spyOn(console, method).mockImplementation((line) => void lines.push(line));
  }
  await run(args, repo.folder);
  return lines.join('\n');
}

const refusal = async (repo: Scratch, ...args: string[]) =>
  (await rejectionOf(backport(repo, ...args))).message;

const branches = (repo: Scratch, pattern = '*') =>
  repo.git('branch', '--list', '--format=%(refname:short)', pattern).split('\n').filter(Boolean);

/** What the one work branch of a series adds to its maintenance branch. */
function work(repo: Scratch, series = 'core-0.1') {
  const [name, ...more] = branches(repo, `backport/${series}/*`);
  expect(more).toEqual([]);
  const range = `release/${series}..${name}`;
  const files = repo.git('diff', '--name-only', range).split('\n');
  const changesets = files.filter((file) => file.startsWith('.changeset/'));
  return {
    name,
    titles: repo.git('log', '--reverse', '--format=%s', range).split('\n').slice(0, -1),
    files: files.filter((file) => !changesets.includes(file)),
    changesets: changesets.map((file) => `${repo.git('show', `${name}:${file}`)}\n`),
  };
}

test('a fix lands beside the newest tag of its series, with a patch changeset alone', async () => {
  const { repo, origin, tagged } = history();
  const files = {
    [source]: 'mended',
    '.changeset/mend.md': changeset({ core: 'minor', bindings: 'patch' }, 'Mends it.'),
    'packages/core/CHANGELOG.md': 'Of main',
  };
  const fix = repo.commit('#1 is mended\n\nWhy.', files, '--author=Author <a@example.invalid>');
  repo.write({ [source]: 'uncommitted', 'untracked.txt': 'mine' });
  const status = repo.git('status', '--short', '--branch');

  const { stdout, stderr } = await repo.task('backport', '--to=core-0.1', '--push', fix);
  expect(stdout).toContain('Made release/core-0.1 from @cuda-ts/core@0.1.10.');
  expect(stderr).toBe('The fix is a minor change of @cuda-ts/core, and here a patch.');
  expect(origin.git('rev-parse', branch)).toBe(tagged);
  const { name, ...contents } = work(origin);
  expect(contents).toEqual({
    titles: ['#1 is mended'],
    files: [source],
    changesets: [changeset({ core: 'patch' }, 'Mends it.')],
  });
  expect(origin.git('show', `${name}:${source}`)).toBe('mended');
  expect(origin.git('show', '--no-patch', '--format=%an %B', `${name}^`)).toBe(
    `Author #1 is mended\n\nWhy.\n\n(cherry picked from commit ${fix})`,
  );
  expect(repo.git('status', '--short', '--branch')).toBe(status);
  expect(repo.read(source)).toBe('uncommitted');
  expect(repo.git('worktree', 'list').split('\n')).toHaveLength(1);
});

test('nothing is pushed until that is asked for, and asking twice does no harm', async () => {
  const { repo, origin } = history();
  const fix = repo.commit('Mend it', { [source]: 'mended' });
  await backport(repo, '--to', branch, fix);
  expect(branches(origin)).toEqual(['main']);
  await backport(repo, '--to', branch, fix, '--push');
  await backport(repo, '--to', branch, fix, '--push');
  expect(work(origin)).toEqual(work(repo));
  expect(work(origin).changesets).toEqual([changeset({ core: 'patch' }, 'Mend it')]);
});

test.for(['backwards', 'as a range'])('commits named %s are picked oldest first', async (how) => {
  const { repo } = history();
  const note = (text: string) => ({ '.changeset/mend.md': changeset({ core: 'patch' }, text) });
  const one = repo.commit('One', { [source]: 'one', ...note('A draft.') });
  const two = repo.commit('Two', { [source]: 'two', [other]: null, ...note('Mends it.') });
  await backport(repo, '--to=core-0.1', ...(how === 'backwards' ? [two, one] : ['HEAD~2..HEAD']));
  expect(work(repo)).toMatchObject({
    titles: ['One', 'Two'],
    files: [source, other],
    changesets: [changeset({ core: 'patch' }, 'Mends it.')],
  });
});

test("a shallow clone starts from the remote's maintenance branch", async () => {
  const { repo, origin, tagged } = history();
  const fix = repo.commit('Mend it', { [source]: 'mended' });
  repo.git('switch', '--create', branch, tagged);
  const earlier = repo.commit('An earlier backport', { [other]: 'earlier' });
  repo.git('push', 'origin', 'main', branch);
  await backport(origin.shallowClone(), '--to=core-0.1', '--push', fix);
  expect(origin.git('rev-parse', branch, `${work(origin).name}~2`)).toBe(`${earlier}\n${earlier}`);
});

test('a fix that the series has is not made again, however it got there', async () => {
  const { repo, tagged } = history();
  expect(await backport(repo, '--to=core-0.1', tagged)).toContain('has this fix already');
  expect(branches(repo)).toEqual(['main']);

  const picked = repo.commit('Picked', { [source]: 'mended' });
  const retyped = repo.commit('Retyped', { [other]: 'mended' });
  repo.git('switch', '--create', branch, tagged);
  repo.git('cherry-pick', '-x', picked);
  repo.commit('Mend more', { [source]: 'mended again', [other]: 'mended' });
  repo.git('switch', 'main');
  for (const commits of [[picked], [retyped], [picked, retyped]]) {
    expect(await backport(repo, '--to=core-0.1', ...commits)).toContain('has this fix already');
  }
  expect(branches(repo)).toEqual(['main', branch]);
});

describe('a fix that changes bindings too', () => {
  function spanning() {
    const { repo } = history();
    const itsTest = 'packages/bindings/test/a.test.ts';
    const files = { [source]: 'new', [bindings]: 'new', [itsTest]: '', 'docs/a.md': 'new' };
    return { repo, itsTest, fix: repo.commit('Mend both', files) };
  }

  test('is refused, unless that part is to be left out', async () => {
    const { repo, fix } = spanning();
    expect(await refusal(repo, '--to=core-0.1', fix)).toContain('also changes @cuda-ts/bindings');
    expect(branches(repo)).toEqual(['main']);
    const output = await backport(repo, '--to=core-0.1', '--partial', fix);
    expect(output).toContain('The changes to @cuda-ts/bindings are left out.');
    expect(work(repo).files).toEqual(['docs/a.md', source]);
  });

  test('is divided between a series of each', async () => {
    const { repo, fix, itsTest } = spanning();
    await backport(repo, '--to=core-0.1', '--to=bindings-0.1', fix);
    expect(work(repo).files).toEqual(['docs/a.md', source]);
    expect(work(repo, 'bindings-0.1')).toMatchObject({
      files: ['docs/a.md', bindings, itsTest],
      changesets: [changeset({ bindings: 'patch' }, 'Mend both')],
    });
  });
});

describe('a conflict', () => {
  async function conflicted() {
    const { repo, origin } = history();
    repo.commit('Before', { [source]: 'mended' });
    repo.commit('Clash', { [drifted]: 'feature, mended' });
    repo.commit('After', { [other]: 'mended' });
    const args = ['--to=core-0.1', '--push', 'HEAD~3..HEAD'];
    const message = await refusal(repo, ...args);
    const bench = new Scratch(/Resolve that in (.*),/.exec(message)?.[1] ?? '');
    return { repo, origin, args, message, bench };
  }

  test('stops with nothing pushed, and the same command goes on once it is resolved', async () => {
    const { repo, origin, args, message, bench } = await conflicted();
    expect(message).toContain(`(Clash) conflicts in:\n  ${drifted}\n`);
    expect([branches(repo), branches(origin)]).toEqual([['main'], ['main']]);
    expect(repo.git('status', '--short')).toBe('');

    bench.git('add', drifted);
    expect(await refusal(repo, ...args), 'with its markers still there').toBe(message);
    bench.write({ [drifted]: 'old, mended', 'notes.txt': 'mine' });
    expect(await refusal(repo, ...args), 'before it is added').toBe(message);
    bench.git('add', drifted);
    expect(await backport(repo, ...args)).toContain('is kept, as it has files of yours');
    expect(work(origin).titles).toEqual(['Before', 'Clash', 'After']);
    expect(origin.git('show', `${work(origin).name}:${drifted}`)).toBe('old, mended');
    expect(bench.read('notes.txt')).toBe('mine');
  });

  test('starts afresh after its folder is deleted, and takes a commit made by hand', async () => {
    const { repo, origin, args, message, bench } = await conflicted();
    rmSync(bench.folder, { recursive: true });
    expect(await refusal(repo, ...args)).toBe(message);
    bench.commit('By hand', { [drifted]: 'old, mended' });
    await backport(repo, ...args);
    expect(work(origin).titles).toEqual(['Before', 'By hand', 'After']);
    expect(existsSync(bench.folder)).toBe(false);
  });

  test('in one series does not hold up another', async () => {
    const { repo } = history();
    const fix = repo.commit('Clash', { [drifted]: 'feature, mended' });
    expect(await refusal(repo, '--to=core-0.1', '--to=core-0.2', fix)).toMatch(/^core-0.1: /);
    expect(work(repo, 'core-0.2').files).toEqual([drifted]);
  });

  test('in what is left out is none', async () => {
    const { repo } = history();
    const note = (text: string) => ({ '.changeset/old.md': changeset({ core: 'minor' }, text) });
    repo.commit('Drift', { [bindings]: 'feature', ...note('A feature.') });
    const fix = repo.commit('Mend', { [source]: 'new', [bindings]: 'new', ...note('Reworded.') });
    await backport(repo, '--to=core-0.1', '--partial', fix);
    expect(work(repo)).toMatchObject({
      files: [source],
      changesets: [changeset({ core: 'patch' }, 'Mend')],
    });
  });
});

describe('a pull request', () => {
  const hostile = '--help $(touch gotcha) `touch gotcha`; "x"';
  const dates = ['2020-01-01T00:00:00Z', '2020-01-02T00:00:00Z'];

  /** Returns a function that gives the arguments of each `gh pr create`. */
  function mockGitHub(request: object) {
    const log = join(folderWith({ log: '' }), 'log');
    mockProgram(
      'gh',
      `const fs = require('node:fs');
      const log = ${JSON.stringify(log)};
      const [, command, ...args] = process.argv.slice(2);
      const url = 'the address';
      if (command === 'view') console.log(${JSON.stringify(JSON.stringify(request))});
      if (command === 'list') console.log(JSON.stringify(fs.statSync(log).size ? [{ url }] : []));
      if (command === 'create') {
        fs.appendFileSync(log, JSON.stringify(args) + '\\n');
        console.log(url);
      }`,
    );
    const lines = () => readFileSync(log, 'utf8').split('\n').filter(Boolean);
    return () => lines().map((line) => JSON.parse(line));
  }

  function merged(how: string, changes: object = {}) {
    const { repo, origin } = history();
    repo.git('switch', '--create', 'topic');
    repo.commit(hostile, { [source]: 'mended' }, `--date=${dates[0]}`);
    repo.commit('A long title', { [other]: 'mended' }, `--date=${dates[1]}`);
    repo.git('switch', 'main');
    repo.commit('Unrelated', { 'packages/core/src/unrelated.ts': '' });
    if (how === 'rebase') repo.git('cherry-pick', 'main..topic');
    else {
      repo.git('merge', '--no-commit', how === 'squash' ? '--squash' : '--no-ff', 'topic');
      repo.commit('Merged');
    }
    const created = mockGitHub({
      number: 7,
      title: hostile,
      labels: [{ name: 'bug' }, { name: 'backport core-0.1' }],
      mergeCommit: { oid: repo.git('rev-parse', 'HEAD') },
      commits: [hostile, 'A long ti…'].map((messageHeadline, i) => ({
        messageHeadline,
        authoredDate: dates[i],
      })),
      ...changes,
    });
    repo.commit('Later', { 'packages/core/src/later.ts': '' });
    repo.git('push', 'origin', 'main');
    return { origin, clone: origin.shallowClone(), created };
  }

  test.for([
    ['merge', ['Merged']],
    ['squash', ['Merged']],
    ['rebase', [hostile, 'A long title']],
  ] as const)('merged by %s goes where its label says, and titles stay text', async (row) => {
    const { origin, clone, created } = merged(row[0]);
    expect(await backport(clone, '--pull-request=7', '--open')).toContain('the address');
    expect(work(origin)).toEqual({
      name: 'backport/core-0.1/pr-7',
      titles: row[1],
      files: [source, other],
      changesets: [changeset({ core: 'patch' }, hostile)],
    });
    expect(created()).toEqual([
      [
        `--title=[core-0.1] ${hostile}`,
        expect.stringContaining(row[1][0]),
        `--base=${branch}`,
        '--head=backport/core-0.1/pr-7',
      ],
    ]);
    expect(clone.git('status', '--short')).toBe('');
  });

  test('is opened once, also if the run that pushed its branch did not open it', async () => {
    const { origin, clone, created } = merged('squash');
    await backport(clone, '--pull-request=7', '--push');
    const pushed = origin.git('rev-parse', work(origin).name);
    await backport(origin.shallowClone(), '--pull-request=7', '--open');
    await backport(origin.shallowClone(), '--pull-request=7', '--open');
    expect(created()).toHaveLength(1);
    expect(origin.git('rev-parse', work(origin).name)).toBe(pushed);
  });

  test.for([
    [{ mergeCommit: null }, 'Pull request 7 has not been merged.'],
    [{ labels: [{ name: 'bug' }] }, 'label the pull request "backport core-0.1"'],
    [{ labels: [{ name: 'backport core-0.1; touch gotcha' }] }, 'is not a series'],
  ] as const)('with %j is refused', async ([changes, message]) => {
    const { origin, clone } = merged('squash', changes);
    expect(await refusal(clone, '--pull-request=7', '--open')).toContain(message);
    expect(branches(origin)).toEqual(['main']);
  });
});

test('bad input gets a clear error, and makes no branch', async () => {
  const { repo } = history();
  repo.commit('Mend it', { [source]: 'mended' });
  const cases = {
    'There is no package "kore". The packages are pathfinder, bindings, core.': '--to=kore-0.1 @',
    'has no release 0.3.x. Its series are core-0.1, core-0.2.': '--to=core-0.3 @',
    'has no release 0.1.x. It has no tags.': '--to=pathfinder-0.1 @',
    '"core" is not a series': '--to=core @',
    'Name a series': '@',
    'Name either commits or a pull request': '--to=core-0.1',
    '"nothing" is not a commit': '--to=core-0.1 nothing',
    '"--all" is not a commit': '--to=core-0.1 -- --all',
    'There are no commits in @..@': '--to=core-0.1 @..@',
    'changes nothing in packages/bindings': '--to=bindings-0.1 @',
    '"7;" is not the number of a pull request': '--pull-request=7;',
    'There is no remote "other"': '--to=core-0.1 --remote=other @',
    "Unknown option '--force'": '--to=core-0.1 --force @',
  };
  for (const [message, args] of Object.entries(cases)) {
    expect(await refusal(repo, ...args.split(' '))).toContain(message);
  }
  expect(branches(repo)).toEqual(['main']);

  repo.git('branch', branch, '@cuda-ts/core@0.1.9');
  expect(await refusal(repo, '--to=core-0.1', '@')).toContain('lacks the release');
  expect(await backport(repo, '--help')).toContain('Usage: npm run backport');
});
