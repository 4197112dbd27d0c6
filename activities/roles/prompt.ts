import { readFileSync } from 'node:fs';
import type { Trait } from '../../workflows/schemas/agent.js';

/** Reads a prompt. `{{file.md}}` includes that file, and `{{name}}` is a variable, which must be given. */
export function readPrompt(file: string, variables: Record<string, string> = {}): string {
  const template = readFileSync(new URL(file, import.meta.url), 'utf8').trim();
  return template.replace(/\{\{([\w/.]+)\}\}/g, (_, name: string) => {
    const value = name.endsWith('.md') ? readPrompt(name) : variables[name];
    if (value === undefined) throw new Error(`The prompt ${file} needs the variable "${name}".`);
    return value;
  });
}

/** A role's prompt, and after it the `TRAIT.md` of each of these traits that the agent has. */
export const promptWith = (role: string, known: Trait[]) => (traits: Trait[], variables?: Record<string, string>) => {
  const names = ['prompt', ...known.filter((trait) => traits.includes(trait))];
  return names.map((name) => readPrompt(`${role}/${name}.md`, variables)).join('\n\n');
};

/** Puts a sentence of introduction above some lines. If there are no lines, the result is empty. */
export const withIntro = (intro: string, lines: string[]): string =>
  lines.length > 0 ? [intro, ...lines].join('\n') : '';

export const numbered = (lines: string[]): string[] => lines.map((line, index) => `${index + 1}. ${line}`);

const TAGS = [
  ...['goal', 'earlier_build', 'user_notes', 'repository_rules', 'files', 'intake', 'task', 'brief', 'criteria'],
  ...['allowed_paths', 'checks', 'notice', 'report', 'diff', 'earlier_reviews', 'changes_since_last_review', 'failure'],
  ...['last_turns', 'skipped', 'earlier_summary', 'log', 'attachments', 'subject', 'research', 'documents'],
  ...['findings', 'decisions', 'requirements', 'references', 'fixed_points', 'audits', 'question', 'options'],
  ...['precedents', 'product_brief', 'architecture', 'earlier_tasks', 'revisit_conditions', 'evidence'],
  ...['design_context', 'design_guidance', 'contracts', 'claims', 'browser_check', 'changes'],
  ...['known_bugs', 'lessons', 'open_work', 'events', 'proposals', 'comments', 'proof', 'review_notes'],
  ...['task_rules', 'skills', 'assumptions', 'reply', 'file'],
] as const;

const OUR_TAGS = new RegExp(`<(?=/?(?:${TAGS.join('|')})\\s*>)`, 'gi');

/**
 * Wraps input in a tag; nothing gives nothing. Only what could pass for one of our tags is escaped, since a model
 * that is shown `&lt;` in place of every `<` writes it into code.
 */
export function tag(name: (typeof TAGS)[number], content: string | string[] | null | undefined): string {
  const text = Array.isArray(content) ? content.map((line) => `- ${line}`).join('\n') : content?.trimEnd();
  return text ? `<${name}>\n${text.replace(OUR_TAGS, '&lt;')}\n</${name}>` : '';
}
