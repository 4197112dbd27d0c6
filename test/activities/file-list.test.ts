import { expect, test } from 'vitest';
import { withFewerTests } from '../../activities/roles/parts.js';

test('a list of files shows all the source, and a few of many tests', () => {
  const tests = (folder, length) => Array.from({ length }, (_, index) => `${folder}/a${index}.test.js`);
  expect(withFewerTests([...tests('src', 40), 'src/index.js', ...tests('test', 30)])).toEqual([
    ...tests('src', 5),
    'and 35 more tests in src',
    'src/index.js',
    ...tests('test', 30),
  ]);
});
