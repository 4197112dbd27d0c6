/** Accepts the loss of the tests whose names contain the pattern, in which `*` stands for any text. */
export interface Retirement {
  pattern: string;
  reason: string;
}

export function reasonForLoss(test: string, retired: Retirement[]): string | null {
  const matches = ({ pattern }: Retirement) => {
    let from = 0;
    return pattern.split('*').every((part) => {
      const start = test.indexOf(part, from);
      from = start + part.length;
      return start >= 0;
    });
  };
  return retired.find(matches)?.reason ?? null;
}
