export interface Place {
  column: number;
  row: number;
}

export interface Layout {
  places: Map<string, Place>;
  /** Each edge has a place in every column from its start to its end. */
  edges: { from: string; to: string; through: Place[] }[];
  columns: number;
  rows: number;
}

/** Puts each task right of all that it depends on. An edge that skips a column gets a row there, so it runs behind no task. */
export function layOut(tasks: { id: string; dependsOn?: string[] | undefined }[]): Layout {
  const byId = new Map(tasks.map((task) => [task.id, task]));
  const places = new Map<string, Place>();
  const passing = new Map<string, Place>();
  const taken: Set<number>[] = [];
  const edges: Layout['edges'] = [];
  const begun = new Set<string>();

  function claim(column: number, wanted: number): Place {
    const rows = taken[column] ?? new Set();
    taken[column] = rows;
    let row = wanted;
    while (rows.has(row)) row++;
    rows.add(row);
    return { column, row };
  }

  function trackFrom(from: string, start: Place, until: number): Place[] {
    const through = [start];
    for (let column = start.column + 1; column < until; column++) {
      const key = `${column} ${from}`;
      const place = passing.get(key) ?? claim(column, through.at(-1)?.row ?? 0);
      passing.set(key, place);
      through.push(place);
    }
    return through;
  }

  function put(id: string): Place | undefined {
    if (begun.has(id) || !byId.has(id)) return places.get(id);
    begun.add(id);
    const before = [...new Set(byId.get(id)?.dependsOn)].flatMap((from) => {
      const start = put(from);
      return start ? [{ from, start }] : [];
    });
    const column = Math.max(0, ...before.map(({ start }) => start.column + 1));
    const tracks = before.map(({ from, start }) => ({ from, through: trackFrom(from, start, column) }));
    const place = claim(column, column === 0 ? 0 : Math.min(...tracks.map(({ through }) => through.at(-1)?.row ?? 0)));
    places.set(id, place);
    edges.push(...tracks.map(({ from, through }) => ({ from, to: id, through: [...through, place] })));
    return place;
  }

  for (const { id } of tasks) put(id);
  return { places, edges, columns: taken.length, rows: Math.max(0, ...taken.flatMap((rows) => [...rows])) + 1 };
}
