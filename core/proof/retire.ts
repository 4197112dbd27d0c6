import type { Retirement } from '../../workflows/schemas/proof.js';

export function reasonForLoss(test: string, retired: Retirement[]): string | null {
  const matches = ({ pattern, isExact }: Retirement) => {
    if (isExact) return test === pattern;
    let from = 0;
    return pattern.split('*').every((part) => {
      const start = test.indexOf(part, from);
      from = start + part.length;
      return start >= 0;
    });
  };
  return retired.find(matches)?.reason ?? null;
}
