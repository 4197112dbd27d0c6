// A small Node project whose check reports its tests, and a change to it.

export const testFile = (...tests) =>
  [
    "import assert from 'node:assert';",
    "import test from 'node:test';",
    "import * as math from '../src/math.js';",
    ...tests,
    '',
  ].join('\n');

export const ADD = 'export const add = (a, b) => a + b;\n';
export const ADDS = "test('adds', () => assert.equal(math.add(1, 2), 3));";

export const TESTED = {
  'package.json': '{ "type": "module", "scripts": { "test": "node --test" } }\n',
  'src/math.js': ADD,
  'test/math.test.js': testFile(ADDS),
};

export const DOUBLING = { 'src/math.js': `${ADD}export const double = (a) => 2 * a;\n` };
export const DOUBLING_TEST = {
  'test/double.test.js': testFile("test('doubles', () => assert.equal(math.double(4), 8));"),
};
