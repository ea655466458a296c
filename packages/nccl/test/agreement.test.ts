import fc from 'fast-check';
import { expect, test } from 'vitest';
import { seeded } from '../../../test/support.js';
import { Agreement } from '../dist/watchdog/agreement.js';

/** Rank 0's call, and rank 1's match for it. */
const pair = fc
  .tuple(
    fc.constantFrom('allReduce', 'broadcast', 'send', 'recv'),
    fc.constantFrom(' of 1', ' of 2'),
  )
  .map(([name, data]) => {
    const opposite = { send: 'recv', recv: 'send' }[name];
    if (!opposite) return [0, 1].map(() => ({ name, data }));
    return [
      { name, data, peer: 1 },
      { name: opposite, data, peer: 0 },
    ];
  });
const program = fc.array(fc.array(pair, { minLength: 1, maxLength: 4 }), { minLength: 1 });

/** As rank 0 sees it, with the two sides' batches arriving in any order. */
function compare(batches, turns) {
  const agreement = new Agreement(0);
  const lane = ({ name, peer }) => (peer === undefined ? '' : name);
  const sides = {
    mine: batches.map((batch) => batch.map(([own]) => own)),
    // Within a group, the other rank may have its lanes in another order.
    theirs: batches.map((batch) =>
      batch.map(([, other]) => other).sort((a, b) => lane(a).localeCompare(lane(b))),
    ),
  };
  for (const isMine of turns) {
    const side = sides.theirs.length === 0 || (isMine && sides.mine.length > 0) ? 'mine' : 'theirs';
    if (sides[side].length === 0) break;
    const failure = agreement.add(1, side, sides[side].shift());
    if (failure) return failure.code;
  }
  return agreement.isSettled;
}

test('programs that match agree, and a changed count anywhere is found', () => {
  fc.assert(
    fc.property(program, fc.infiniteStream(fc.boolean()), fc.nat(), (batches, turns, at) => {
      const order = [...turns.take(2 * batches.length)];
      expect(compare(batches, order)).toBe(true);
      const pairs = batches.flat();
      pairs[at % pairs.length][1].data = ' of 3';
      expect(compare(batches, order)).toBe('ERR_RANKS_DISAGREE');
    }),
    seeded,
  );
});
