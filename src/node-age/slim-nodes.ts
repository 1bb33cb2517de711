const HOLDS_NODES = /"?kind"?: ?"?Node(List)?\b/;
const BULK = 'status|spec|managedFields|annotations|labels';
// A key, and the lines that are indented below it. In YAML the dashes of a list may stand at the key's own depth.
const YAML_BULK = new RegExp(String.raw`^( *)(?:${BULK}):\r?\n(?:(?:\1(?: |- )[^\n]*|[ \t\r]*(?:#[^\n]*)?)\n)*`, 'gm');
const JSON_BULK = new RegExp(String.raw`^([ \t]+)"(?:${BULK})": [{[]\r?\n(?:\1[ \t][^\n]*\n)*\1[}\]]`, 'gm');
const NEEDED_KEYS = ['kind', 'items', 'metadata', 'name', 'creationTimestamp'];

/**
 * Drops the bulk from Nodes as kubectl prints them, and returns any other text as it is.
 * A large cluster's Nodes are 100 MB, which would take the YAML parser minutes and gigabytes.
 */
export function slimNodes(text: string): string {
  if (!HOLDS_NODES.test(text)) return text;
  if (!/^\s*[{[]/.test(text)) return text.replace(YAML_BULK, '');
  const slim = text.replace(JSON_BULK, '"":0');
  try {
    return JSON.stringify(JSON.parse(slim), NEEDED_KEYS);
  } catch {
    // It may be YAML in flow style; if not, the YAML parser says what is wrong.
    return slim;
  }
}
