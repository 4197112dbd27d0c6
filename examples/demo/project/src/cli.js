import { readFileSync } from 'node:fs';
import { money, parse, total } from './expenses.js';

const commands = {
  total: (expenses) => money(total(expenses)),
};

const [name, file] = process.argv.slice(2);
if (!Object.hasOwn(commands, name) || !file) {
  console.error(`usage: pocket ${Object.keys(commands).join('|')} FILE`);
  process.exit(2);
}
console.log(commands[name](parse(readFileSync(file, 'utf8'))));
