import { readFileSync } from 'node:fs';

/** A role's `prompt.md`, with each `{{name}}` filled in. A missing variable is an error. */
export function promptOf(role: string, variables: Record<string, string> = {}): string {
  return readFileSync(new URL(`${role}/prompt.md`, import.meta.url), 'utf8')
    .replace(/\{\{(\w+)\}\}/g, (_, name: string) => {
      const value = variables[name];
      if (value === undefined) throw new Error(`The prompt of ${role} needs the variable "${name}".`);
      return value;
    })
    .trim();
}

const TAGS = [
  ...['goal', 'earlier_build', 'user_notes', 'repository_rules', 'files', 'intake', 'task', 'brief', 'criteria'],
  ...['partition', 'checks', 'notice', 'report', 'diff', 'earlier_reviews', 'changes_since_last_review', 'failure'],
  ...['last_turns', 'skipped', 'earlier_summary', 'log'],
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
