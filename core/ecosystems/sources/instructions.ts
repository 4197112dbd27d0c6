import { posix } from 'node:path';
import type { Nodes } from 'mdast';
import { fromMarkdown } from 'mdast-util-from-markdown';
import { toString as textOf } from 'mdast-util-to-string';
import type { ProjectFiles } from '../ecosystem.js';
import { type Job, readOrReport } from './job.js';

// Reads the commands that a repository's instructions for agents show, in code blocks and in inline code.

const FILES = ['AGENTS.md', 'CLAUDE.md', '.github/copilot-instructions.md'];
const MAX_LENGTH = 100_000;

const FORBIDS = /\b(never|don['’]t|do not|not|avoid|instead of|rather than)\b(?:(?![.;:!] |, (use|run)\b| [-–—] ).)*$/i;
const PLACEHOLDER = /<[\w ./|-]+>|\[[a-z -]+\](?<!\S\[[a-z -]+\])|\{[\w-]+\}|path\/to|(?<!\/)\.\.\.|…/;

function commandsIn(node: Nodes): string[] {
  if (node.type === 'code') {
    if (!/^(|(ba|z)?sh|shell|console|terminal)$/.test(node.lang ?? '')) return [];
    return node.value
      .replaceAll('\\\n', ' ')
      .split('\n')
      .map((line) => line.replace(/^\s*\$ /, ''));
  }
  if (!('children' in node)) return [];
  let before = '';
  return node.children.flatMap((child) => {
    const isForbidden = FORBIDS.test(before.slice(-200));
    before = node.type === 'paragraph' ? before + textOf(child) : '';
    if (isForbidden) return [];
    // One word in backticks is more often a name than a command.
    return child.type === 'inlineCode'
      ? [child.value].filter((code) => /\s|^\.\/|^pytest$/.test(code))
      : commandsIn(child);
  });
}

export async function readInstructions({ root }: ProjectFiles): Promise<Job[]> {
  const folders = [...new Set([posix.join(root.prefix, '.').replace(/\/$/, ''), '.'])];
  const read = (folder: string, source: string) =>
    readOrReport(source, async () => {
      const text = (await root.read(source))?.slice(0, MAX_LENGTH);
      if (!text) return [];
      const steps = fromMarkdown(text).children.flatMap((block, index, blocks) => {
        const heading = blocks.slice(0, index).findLast(({ type }) => type === 'heading');
        const about = textOf([heading, block.type === 'code' ? blocks[index - 1] : block]);
        return commandsIn(block)
          .filter((script) => script.length < 500 && !PLACEHOLDER.test(script))
          .map((script) => ({ script, about, folder, env: [] }));
      });
      return [{ source, name: '', steps, services: [], isProse: true }];
    });
  return (
    await Promise.all(folders.flatMap((folder) => FILES.map((name) => read(folder, posix.join(folder, name)))))
  ).flat();
}
