import { expect, test } from 'vitest';
import { editAll, editText, inStyleOf } from '../../activities/tools/edit-text.js';

test.for([
  [
    'keeps a BOM and CRLF',
    '\ufeffone\r\ntwo\r\nthree\r\n',
    'one\ntwo\n',
    'one\n2\n2b\n',
    '\ufeffone\r\n2\r\n2b\r\nthree\r\n',
  ],
  ['keeps mixed endings and a missing last one', 'a\r\nb\nc\r\nd', 'b\nc', 'B\nC', 'a\r\nB\nC\r\nd'],
  ['takes dollar signs literally', 'price', 'price', "$& $' $$", "$& $' $$"],
  ['forgives trailing blanks, and leaves other lines theirs', 'a  \nb \nc  \nd  \n', 'b\nc\n', 'x\n', 'a  \nx\nd  \n'],
  ['re-indents to the file', 'if:\n    a\n    b\n', 'a\nb', 'a\n  deeper\nb', 'if:\n    a\n      deeper\n    b\n'],
  [
    'forgives typographic quotes, and leaves other lines theirs',
    'say \u201chi\u201d\nit\u2019s\n',
    'say "hi"',
    'say "bye"',
    'say "bye"\nit\u2019s\n',
  ],
  ['deletes whole lines', 'a\nb \nc\n', 'b\n', '', 'a\nc\n'],
])('an edit %s', ([, original, old, replacement, text]) => {
  expect(editText(original, old, replacement)).toEqual({ text });
});

test.for([
  ['is empty', 'a', '', 'b', /is empty/],
  ['changes nothing', 'a', 'a', 'a', /nothing would change/],
  ['stands twice', 'x = 1\nx = 1\n', 'x = 1', 'y', /2 places/],
  ['stands twice but for blanks', 'a \nb\na  \nb\n', 'a\nb', 'c', /2 places/],
  ['misses', 'first\nconst total = sum(a, b);\n', 'const total = add(a, b);', 'x', /line 2:\nconst total = sum/],
  [
    'has spaces for a tab',
    'all:\n\tcc main.c\n',
    'all:\n    cc main.c',
    'all:\n    cc -O2 main.c',
    /\n\tcc main.c\nThe file indents with tabs/,
  ],
])('an edit is refused if its old text %s', ([, original, old, replacement, error]) => {
  expect(editText(original, old, replacement)).toEqual({ error: expect.stringMatching(error) });
});

test('a full rewrite keeps the BOM and the line endings', () => {
  expect(inStyleOf('\ufeffa\r\n', 'b\nc\n')).toBe('\ufeffb\r\nc\r\n');
  expect(inStyleOf('a\n', 'b\nc')).toBe('b\nc');
});

test.for([
  ['takes dollar signs literally', 'a b a', 'a', '$&a', { text: '$&a b $&a', places: 2 }],
  [
    'keeps the endings of each',
    '\ufeffa\r\nb\r\na\nb\n',
    'a\nb',
    'x\ny',
    { text: '\ufeffx\r\ny\r\nx\ny\n', places: 2 },
  ],
  ['takes none that overlap', 'aaa', 'aa', 'b', { text: 'ba', places: 1 }],
  ['forgives one near miss', 'a \nb\n', 'a\nb', 'c', { text: 'c\n' }],
  ['refuses two near misses', 'a \nb\na \nb\n', 'a\nb', 'c', { error: expect.stringContaining('2 places') }],
  ['refuses an empty text', 'ab', '', 'c', { error: expect.stringContaining('is empty') }],
])('an edit of all places %s', ([, original, old, replacement, expected]) => {
  expect(editAll(original, old, replacement)).toEqual(expected);
});
