import { expect, test } from 'vitest';
import { BoundedMap, firstBy } from '../../core/system/collections.js';

test('a full cache drops the entry that was set longest ago', () => {
  const cache = new BoundedMap<number>(2);
  cache.set('a', 1).set('b', 2).set('a', 3);
  expect(Object.fromEntries(cache)).toEqual({ a: 3, b: 2 });
  expect(Object.fromEntries(cache.set('c', 4))).toEqual({ a: 3, c: 4 });
});

test('firstBy keeps the first item for each key, in order', () => {
  expect(firstBy(['b1', 'a1', 'b2'], (item) => item.charAt(0))).toEqual(['b1', 'a1']);
});
