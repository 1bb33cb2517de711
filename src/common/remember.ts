const MAX_REMEMBERED = 1000;

/** Gets an entry, or makes it. The map keeps only those most recently used. */
export function remember<Value>(map: Map<string, Value>, key: string, make: () => Value): Value {
  const value = map.get(key) ?? make();
  map.delete(key);
  map.set(key, value);
  const [oldest] = map.keys();
  if (map.size > MAX_REMEMBERED && oldest !== undefined) map.delete(oldest);
  return value;
}
