import { describe, expect } from 'vitest';
import { bash, change, fail, inTurn, long, pass, read, task } from '../support/script.js';
import { VENDORS } from '../support/vendors/index.js';
import { KEY, OVERLOADED, VendorServer } from '../support/vendors/server.js';
import { EXTRA, test, verdicts } from '../support/world.js';

/** The rules that a first request may meet, because nothing tells Nightyard which vendor is on loopback. */
const LEARNED = ['max_tokens for a reasoning model', 'tools while a newer model reasons', 'an unknown field'];

/** Works in parallel calls until it has been summarised, and loses its model between two turns of its second attempt. */
function implementer(server, retire) {
  const afterSummary = [
    () => OVERLOADED,
    () => bash('echo after the summary'),
    () => change({ 'src/A.txt': long('first') }),
    () => {
      retire();
      return { text: 'I will look again.', calls: [read('src/A.txt'), bash('git status --short')] };
    },
    () => change({ 'src/A.txt': long('second') }),
  ];
  return ({ n }) =>
    server.of('summarizer').length === 0
      ? [bash(`seq ${n}1000 ${n}1500`), bash(`seq ${n}2000 ${n}2500`)]
      : afterSummary.shift()();
}

describe.concurrent('reasoning, parallel calls, a compaction, an overload, a failed review and a change of model', () => {
  for (const vendor of VENDORS) {
    test(
      `work at ${vendor.name}, whose bill the ledger matches`,
      vendor.name === 'Anthropic' ? {} : EXTRA,
      async ({ world }) => {
        const [first, second] = vendor.tried;
        const { api, price } = vendor.settings;
        const server = await VendorServer.start(vendor, { reviewer: inTurn(fail('The lines are wrong.'), pass()) });
        server.script.implementer = implementer(server, () => server.retired.add(first));
        world.cleanups.push(() => server.close());
        const env = { OPENAI_BASE_URL: server.url, OPENAI_API_KEY: KEY, NIGHTYARD_CONTEXT_WINDOW: '12000' };

        const build = await world.run({
          tasks: [task('A')],
          model: first,
          price,
          env: { ...env, ...(api && { NIGHTYARD_API: api }) },
        });
        expect(build.end.cards, server.refusals.join()).toMatchObject([
          { kind: 'blocked', question: expect.stringContaining(first) },
        ]);
        expect(server.refusals.at(-1), build.end.cards[0].question).toBe('an unknown model');
        const end = await build.answer('blocked', 'retry', { model: second, price });

        expect(end, server.refusals.join()).toMatchObject({ state: 'done', cards: [], budget: { unconfirmedUsd: 0 } });
        expect(verdicts(end.tasks[0])).toEqual(['fast fail', 'fast pass']);
        expect(server.refusals.filter((name) => ![...LEARNED, 'an unknown model'].includes(name))).toEqual([]);
        const { body, turns } = server.of('implementer').at(-1);
        expect(body.model).toBe(second);
        expect(turns.map(({ text }) => text).join()).toMatch(
          /summarised.*after the summary.*lines are wrong.*first 11/s,
        );

        const ledger = await world.sql(`select * from calls where build = $1 and state <> 'released' order by id`, [
          build.id,
        ]);
        const ledgerLine = (row) => [row.model, row.input_tokens, row.cached_tokens, row.output_tokens].join();
        const billLine = ({ model, usage }) => [model, usage.input, usage.cached, usage.output].join();
        expect(ledger.map(ledgerLine).sort()).toEqual(server.billed.map(billLine).sort());
        expect(end.budget.spentUsd).toBeCloseTo(server.usd, 7);
        const caches = vendor.routes[0].caches?.({ cache_control: {} }) ?? true;
        expect(server.billed.some(({ usage }) => usage.cached > 0)).toBe(caches);
      },
    );
  }
});
