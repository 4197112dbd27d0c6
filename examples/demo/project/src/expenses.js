/** Reads lines such as "2026-03-02 4.50 Coffee". Amounts are kept in cents. */
export function parse(text) {
  return text
    .split('\n')
    .filter((line) => line.trim())
    .map((line) => {
      const [date, amount, ...words] = line.trim().split(/\s+/);
      return { date, cents: Math.round(Number(amount) * 100), note: words.join(' ') };
    });
}

export const total = (expenses) => expenses.reduce((sum, { cents }) => sum + cents, 0);

export const money = (cents) => (cents / 100).toFixed(2);
