import { expect, test } from 'vitest';
import { Capture } from '../../core/system/capture.js';

test('the gap in long output cuts no line, so that no part of a secret escapes masking', () => {
  const line = 'token=sk-0123456789abcdefghijklmnop';
  const [whole, capture] = [Buffer.from(`${line}\n`.repeat(30_000)), new Capture()];
  for (let at = 0; at < whole.length; at += 1000) capture.add(whole.subarray(at, at + 1000));

  const kept = new Set(capture.toBuffer().toString().trimEnd().split('\n'));
  expect([...kept]).toEqual([line, expect.stringMatching(/^\[\d+ bytes were not kept\]$/)]);
});
