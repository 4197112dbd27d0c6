import { expect, test } from 'vitest';
import { observe } from '../../activities/task/markup.js';
import { touchesOf } from '../../activities/task/touches.js';

const PAGE = `import { Header } from './header';
const Page = () => (
  <main>
    <Header />
    <h1>Orders</h1>
    <form id="search" onSubmit={(event) => event.count > 1 && go({ a: 1 })}>
      <input name="q">
      <Button variant="secondary" className="text-primary"><span>Find</span></Button>
    </form>
    <p className="text-xs">Small print</p>
    <button class="btn btn-primary">Buy</button>
    <a href="/link">Plain</a>
  </main>
);`;

test.for([
  ['placement', 'after Header', 'Orders', 'after Header'],
  ['placement', 'before <Header>', 'Orders', 'after <Header>'],
  ['placement', 'before #search', 'Orders', 'before #search'],
  ['placement', 'inside form', 'Find', 'inside form'],
  ['placement', 'inside form', 'Buy', 'outside form'],
  ['placement', 'inside Sidebar', 'Buy', null],
  ['prominence', 'primary', 'Find', 'secondary'],
  ['prominence', 'primary', 'Buy', 'primary'],
  ['prominence', 'primary', 'Plain', null],
  ['weight', 'heavy', 'Orders', 'heavy'],
  ['weight', 'heavy', 'Small print', 'light'],
  ['tone', 'warm', 'Orders', null],
])('the markup shows the %s (%s) of %s as %s', ([aspect, value, element, seen]) => {
  expect(observe({ aspect, value }, PAGE, element)).toBe(seen);
});

test.for([
  ['src/a.js', '+const a = 1;', []],
  ['src/a.js', '+export const added = 1;', []],
  ['src/a.js', '-export function old() {', ['contract']],
  ['openapi.yaml', '+  x: 1', ['contract']],
  ['ui/a.js', "+import { pool } from '../db/pool.js';", ['layer boundary']],
  ['src/a.js', "+db.run('DELETE FROM users');", ['something destructive']],
  ['test/a.js', "+import { a } from '../src/a.js'; rmSync(tmp);", []],
])('a change to %s (%s) touches %o', ([path, line, touched]) => {
  expect(touchesOf([{ path, status: 'modified' }], `diff --git a/${path} b/${path}\n@@\n${line}\n`)).toEqual(touched);
});
