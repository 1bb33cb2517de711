import { Inventory } from '../../src/cache/inventory.ts';
import { KINDS } from '../../src/cache/kinds.ts';
import { pluralOf } from './objects.ts';

function placeOf(inventory: Inventory, object) {
  const [name, kind] = Object.entries(KINDS).find(([, { plural }]) => plural === pluralOf(object.kind))!;
  return { store: inventory.storeOf(name), item: kind.read(object) };
}

export function add(inventory: Inventory, object) {
  const { store, item } = placeOf(inventory, object);
  store.set(item);
}

export function remove(inventory: Inventory, object) {
  const { store, item } = placeOf(inventory, object);
  store.delete(item);
}

/** The facts of a cluster that holds these objects. */
export function inventoryOf(...objects: object[]) {
  const inventory = new Inventory();
  for (const object of objects) add(inventory, object);
  return inventory;
}
