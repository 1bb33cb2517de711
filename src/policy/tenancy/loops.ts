interface Visit {
  unvisited: string[];
  /** The node's place on the stack of open nodes, and the lowest place that it is known to reach. */
  place: number;
  lowest: number;
}

/**
 * Tarjan's strongly connected components, from `root` down and without recursion. Each new node is added to `numbers`.
 * Nodes on one loop share a number, and no node reaches one with a higher number.
 */
export function numberComponents(
  root: string,
  childrenOf: (node: string) => string[],
  numbers: Map<string, number>,
): void {
  const open: string[] = [];
  const places = new Map<string, number>();
  const path: Visit[] = [];
  const enter = (node: string): void => {
    const place = open.push(node) - 1;
    places.set(node, place);
    path.push({ unvisited: childrenOf(node), place, lowest: place });
  };
  const close = (component: string[]): void => {
    const number = numbers.size;
    for (const node of component) numbers.set(node, number);
  };

  if (!numbers.has(root)) enter(root);
  for (let visit = path.at(-1); visit; visit = path.at(-1)) {
    const child = visit.unvisited.pop();
    if (child === undefined) {
      path.pop();
      const parent = path.at(-1);
      if (visit.lowest === visit.place) close(open.splice(visit.place));
      else if (parent) parent.lowest = Math.min(parent.lowest, visit.lowest);
    } else if (!numbers.has(child)) {
      const place = places.get(child);
      if (place === undefined) enter(child);
      else visit.lowest = Math.min(visit.lowest, place);
    }
  }
}
