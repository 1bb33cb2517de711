/** Both bound what made-up requests can leave here. */
const MAX_VALUES = 1000;
const MAX_LENGTH = 300;

const values = new Map<string, unknown>();

/** One copy of a small value that thousands of cached objects have in common. It must never be changed. */
export function shared<Value>(value: Value): Value {
  if (value === undefined) return value;
  const key = JSON.stringify(value);
  if (key.length > MAX_LENGTH) return value;
  if (values.size === MAX_VALUES) values.clear();
  if (!values.has(key)) values.set(key, value);
  return values.get(key) as Value;
}
