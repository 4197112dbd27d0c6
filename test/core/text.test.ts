import { expect, test } from 'vitest';
import { decode, encode, encodingOf, endsOf, firstSentences } from '../../core/system/text.js';

test.for([
  ['fffe6100e900', 'utf16le', '\ufeffaé'],
  ['feff006100e9', 'utf16be', '\ufeffaé'],
  ['efbbbf61c3a9', 'utf8', '\ufeffaé'],
  ['61e9', 'latin1', 'aé'],
  ['fffe61', 'latin1', 'ÿþa'],
])('the bytes %s are %s, and come back the same', ([hex, encoding, text]) => {
  const bytes = Buffer.from(hex, 'hex');
  expect([encodingOf(bytes), decode(bytes), encode(text, encoding).toString('hex')]).toEqual([encoding, text, hex]);
});

test.for([
  ['between lines', 'one\ntwo\nthree\nfour\nfive\nsix', 20, 'one\ntwo\n', 'five\nsix'],
  ['within a long line', `a\n${'x'.repeat(40)}\nb`, 20, 'a\nxxxxxxxx', 'xxxxxxxx\nb'],
  ['between characters', '😀'.repeat(9), 6, '😀', '😀'],
  ['to nothing', 'one\ntwo\n', 0, '', ''],
])('a long text is cut %s', ([, text, limit, head, tail]) => expect(endsOf(text, limit)).toEqual({ head, tail }));

test.for([
  ['It fits', 'It fits'],
  ['a.js is slow. It reads the file twice.', 'a.js is slow.'],
  ['No. This sentence goes on for longer', 'No. This sentence…'],
  ['x'.repeat(30), `${'x'.repeat(19)}…`],
])('"%s" is shortened to "%s"', ([text, expected]) => expect(firstSentences(text, 20)).toBe(expected));
