import { fromMarkdown } from 'mdast-util-from-markdown';
import { expect, test } from 'vitest';
import { prose } from '../../core/reports/markdown.js';

test.for(['[a](b)', '[a\\](b)', '![a\\\\](b)', '\\<img src=x>', '# Title', '~~~ js'])(
  "a model's %s stays text in a report",
  (text) => {
    expect(fromMarkdown(prose(text)).children).toMatchObject([
      { type: 'paragraph', children: [{ type: 'text', value: text }] },
    ]);
  },
);
