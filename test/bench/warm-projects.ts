/** Small projects with dependencies of an ordinary size. Each reads a price from JSON. */
export const PROJECTS = {
  npm: {
    'package.json': JSON.stringify({
      name: 'prices',
      type: 'module',
      scripts: { test: 'vitest run' },
      dependencies: { zod: '3.23.8' },
      devDependencies: { typescript: '5.5.4', vitest: '2.1.9' },
    }),
    '.gitignore': 'node_modules\npackage-lock.json\n',
    'src/price.ts': `import { z } from 'zod';

export const price = (text: string) => z.object({ price: z.number() }).parse(JSON.parse(text)).price;
`,
    'test/price.test.ts': `import { expect, test } from 'vitest';
import { price } from '../src/price';

test('reads a price', () => expect(price('{"price": 3}')).toBe(3));
`,
  },
  python: {
    'pyproject.toml': `[build-system]
requires = ["setuptools"]
build-backend = "setuptools.build_meta"

[project]
name = "prices"
version = "0.1.0"
dependencies = ["pydantic==2.9.2"]
optional-dependencies.test = ["pytest==8.3.3"]
`,
    'src/prices/__init__.py': `from pydantic import BaseModel


class Item(BaseModel):
    price: int
`,
    'tests/test_prices.py': `from prices import Item


def test_reads_a_price():
    assert Item.model_validate_json('{"price": 3}').price == 3
`,
  },
  go: {
    'go.mod': 'module example.invalid/prices\n\ngo 1.19\n\nrequire github.com/google/go-cmp v0.6.0\n',
    'go.sum': `github.com/google/go-cmp v0.6.0 h1:ofyhxvXcZhMsU5ulbFiLKl/XBFqE1GSq7atu8tAmTRI=
github.com/google/go-cmp v0.6.0/go.mod h1:17dUlkBOakJ0+DkrSSNjCkIjxS6bF9zb3elmeNGIjoY=
`,
    'price.go': `package prices

import "encoding/json"

func Price(text string) (int, error) {
	var item struct{ Price int }
	err := json.Unmarshal([]byte(text), &item)
	return item.Price, err
}
`,
    'price_test.go': `package prices

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestReadsAPrice(t *testing.T) {
	if price, err := Price(\`{"price": 3}\`); err != nil || !cmp.Equal(price, 3) {
		t.Fatal(price, err)
	}
}
`,
  },
  rust: {
    'Cargo.toml': `[package]
name = "prices"
version = "0.1.0"
edition = "2021"

[dependencies]
serde = { version = "=1.0.210", features = ["derive"] }
serde_json = "=1.0.128"
`,
    'src/lib.rs': `#[derive(serde::Deserialize)]
pub struct Item {
    pub price: u32,
}

#[test]
fn reads_a_price() {
    assert_eq!(serde_json::from_str::<Item>(r#"{"price": 3}"#).unwrap().price, 3);
}
`,
  },
};
