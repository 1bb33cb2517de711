const round = (value: unknown) =>
  typeof value === 'number' ? Number(value.toPrecision(value >= 1000 ? 5 : 3).replace(/^(\d{4,})\..*/, '$1')) : value;

export function table(title: string, rows: Record<string, object>) {
  console.log(`\n${title}`);
  const rounded = (row: object) => Object.fromEntries(Object.entries(row).map(([key, value]) => [key, round(value)]));
  console.table(Object.fromEntries(Object.entries(rows).map(([name, row]) => [name, rounded(row)])));
}

/** Prints a figure beside its target. A miss fails the run, once all of it is done. */
export function goal(name: string, value: number, { atLeast = -Infinity, atMost = Infinity }) {
  const isMet = value >= atLeast && value <= atMost;
  const target = atLeast > -Infinity ? `at least ${atLeast}` : `at most ${atMost}`;
  console.log(`${isMet ? 'met   ' : 'MISSED'} ${name}: ${round(value)} (${target})`);
  if (!isMet) process.exitCode = 1;
}
