import { writeFileSync } from 'node:fs';
import { describe, expect } from 'vitest';
import { readPlan } from '../../client/input/plan.js';
import { readText } from '../../client/input/text.js';
import { environmentLayer, flagLayer, homeLayer } from '../../client/settings/layers.js';
import { resolveModels } from '../../client/settings/models.js';
import { task } from '../support/script.js';
import { test } from '../support/world.js';

const utf16 = (text) => Buffer.from(text, 'utf16le');
const SAVED_AS = {
  plain: (text) => text,
  'UTF-8 with a BOM and CRLF': (text) => `\ufeff${text.replaceAll('\n', '\r\n')}`,
  'UTF-16': (text) => utf16(`\ufeff${text}`),
  'UTF-16, big-endian': (text) => utf16(`\ufeff${text}`).swap16(),
  'UTF-16 with no BOM': utf16,
  'blank lines': (text) => `\n\n${text}\n\n`,
};

function saved(world, name, content) {
  writeFileSync(world.path(name), content);
  return world.path(name);
}

describe.for(Object.entries(SAVED_AS))('a file saved as %s', ([, save]) => {
  test('gives the same goal, plan and settings', async ({ world }) => {
    const json =
      '// A plan\n{ "goal": "Café ☕",\n "tasks": [{ "id": "A", "title": "T", "brief": "B", "files": ["./a"], "acceptance": ["C",], /* none */ },] }';
    const yaml = '# A plan\ngoal: Café ☕\ntasks:\n  - { id: A, title: T, brief: B, files: [./a], acceptance: [C] }\n';
    const plan = {
      goal: 'Café ☕',
      tasks: [
        { id: 'A', title: 'T', brief: 'B', files: ['a'], acceptance: ['C'], dependsOn: [], tier: 'standard', risk: [] },
      ],
    };

    expect((await readText(saved(world, 'goal.txt', save('Café ☕\nline two')), 100)).trim()).toBe('Café ☕\nline two');
    expect(await readPlan(saved(world, 'plan.json', save(json)), undefined)).toEqual(plan);
    expect(await readPlan(saved(world, 'plan.yaml', save(yaml)), undefined)).toEqual(plan);
    expect(await readPlan(saved(world, 'pasted', save(`\`\`\`yaml\n${yaml}\`\`\``)), undefined)).toEqual(plan);
    expect(
      await homeLayer(saved(world, 'config.json', save('{\n"budget": "$5", // at most\n"timeout": "24 hours",\n}'))),
    ).toEqual({ budget: 5, timeout: 86_400_000 });
  });
});

test.for([
  ['budget', ['5', '$5', '5 USD', 'US$ 5.00', '5 dollars', 5], 5],
  ['budget', ['$1,000.50'], 1000.5],
  ['timeout', ['90m', '1.5h', '1h 30m', '90 minutes'], 5_400_000],
  ['price', ['2,10', '$2, $10', [2, 10]], { input: 2, output: 10, cached: 2, cacheWrite: 2.5 }],
])('%s understands %j', ([name, spellings, value]) => {
  for (const spelling of spellings) expect(flagLayer({ [name]: spelling })).toEqual({ [name]: value });
});

test.for(
  [
    ['config.json', '{\n  "budgit": 5\n}', /config.json:2:13: budgit: unknown key. Did you mean "budget"\?/],
    [
      'config.json',
      '{"models": {"economy": {"modle": "x"}}}',
      /models.economy.modle: unknown key. Did you mean "model"\?/,
    ],
    ['config.json', '{"budget": "1,000"}', /:1:12: budget: "1,000" is ambiguous. Write 1.000 or 1000/],
    ['config.json', '{"lessonFiles": {"testng": "a.md"}}', /lessonFiles.testng: unknown key. Did you mean "testing"/],
    ['config.json', '{"budget": "5 EUR"}', /not an amount of US dollars/],
    ['config.json', '{"timeout": 24}', /has no unit. Write 24s, 24m, 24h or 24d/],
    ['config.json', '{"budget": 5, "budget": 50}', /:1:15: "budget" is given twice/],
    ['config.json', '{"budget": 5\n"parallel": 2}', /:2:1: this is not valid JSON: comma expected/],
    ['config.json', Buffer.from('{"model":\n"caf\xe9"}', 'latin1'), /:2: this is neither UTF-8 nor UTF-16/],
    ['config.json', '['.repeat(100_000), /nested more than 32 deep/],
    [
      'plan.yaml',
      'tasks:\n  - { id: A, title: T, brief: B, files: [a], acceptance: [C], depends_on: [] }',
      /plan.yaml:2:\d+: tasks\[0\].depends_on: unknown key. Did you mean "dependsOn"\?/,
    ],
    [
      'plan.yaml',
      'tasks:\n  - { id: A, title: T, brief: B, files: [a], acceptance: [C], tier: premum }',
      /Did you mean "premium"\?/,
    ],
    ['plan.yaml', `a: ${'['.repeat(100_000)}`, /nested more than 32 deep/],
    [
      'plan.yaml',
      `a0: &a0 [x]\n${Array.from({ length: 9 }, (_, n) => `a${n + 1}: &a${n + 1} [${Array(9).fill(`*a${n}`)}]`).join('\n')}`,
      /aliases expand more than 10000 times/,
    ],
    [
      'plan.json',
      JSON.stringify({ goal: 'x', tasks: Array.from({ length: 1001 }, (_, n) => task(`T${n}`)) }),
      /tasks: is over the limit of 1000/,
    ],
    [
      'plan.json',
      JSON.stringify({ tasks: [task('A', { files: Array(2000).fill('x'.repeat(300)) })] }),
      /over the limit of 500 kB/,
    ],
    ['goal.txt', 'x'.repeat(2 ** 20 + 1), /over the limit of 1 MB/],
  ].map(([name, content, message]) => [message, name, content]),
)('a file is refused with %s', async ([message, name, content], { world }) => {
  const read = { config: homeLayer, plan: (path) => readPlan(path, 'x'), goal: (path) => readText(path, 2 ** 20) }[
    name.split('.')[0]
  ];

  await expect(read(saved(world, name, content))).rejects.toMatchObject({
    name: 'InputError',
    message: expect.stringMatching(message),
  });
});

describe('the provider', () => {
  const resolve = (env, ...files) => resolveModels([environmentLayer(env), ...files.map(flagLayer)], env, {});
  const picked = async (env) => Object.values((await resolve(env)).tiers).map(({ api, model }) => `${api} ${model}`);

  test('is picked by the key that is present', async () => {
    expect(await picked({ OPENAI_API_KEY: 'a' })).toEqual([
      'responses gpt-6-luna',
      'responses gpt-6.2-sol',
      'responses gpt-6.3-astra',
    ]);
    expect(await picked({ ANTHROPIC_API_KEY: 'b' })).toEqual([
      'messages claude-haiku-5-5',
      'messages claude-sonnet-5-5',
      'messages claude-opus-5-5',
    ]);
    expect(
      (await resolve({ OPENAI_API_KEY: 'a', ANTHROPIC_API_KEY: 'b', NIGHTYARD_MODEL: 'claude-opus-5-5' })).keys,
    ).toEqual({ 'https://api.anthropic.com': 'b' });
    await expect(resolve({})).rejects.toThrow('Set OPENAI_API_KEY or ANTHROPIC_API_KEY');
  });

  test("never gets another endpoint's key, nor a model another's price", async () => {
    const env = { OPENAI_BASE_URL: 'http://127.0.0.1:1/v1', ANTHROPIC_API_KEY: 'b', WORK_KEY: 'c' };
    expect((await resolve(env, { endpoint: 'http://127.0.0.1:2/v1', keyVariable: 'WORK_KEY' })).keys).toEqual({});

    const { tiers } = await resolve(env, { model: 'gpt-6.3-astra' }, { model: 'local', price: 0 });
    expect(tiers.economy.price.output).toBe(40);
  });
});

test('a # that cuts a YAML value short gets a notice with its place, and a comment gets none', async ({ world }) => {
  const lines = [
    'goal: Fix issue #12 in the header',
    'tasks: # one is enough',
    '  - { id: A, title: "Use #fff", brief: C#, files: [a], acceptance: [C] } # quoted',
  ];
  const path = saved(world, 'plan.yaml', lines.join('\n'));
  const notices = [];

  expect((await readPlan(path, undefined, (line) => notices.push(line))).goal).toBe('Fix issue');
  expect(notices).toEqual([expect.stringMatching(/plan\.yaml:1:17: .*"#12 in the header" is left out.*in quotes/)]);
});
