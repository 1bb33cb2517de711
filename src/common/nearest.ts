/** Words and lists of candidates are cut at these lengths, to bound the work. */
const MAX_LENGTH = 64;
const MAX_CANDIDATES = 200;

/** The candidate that `word` is most likely a typo of, if any is close. */
export function nearest(word: string, candidates: readonly string[]): string | undefined {
  const normal = (text: string): string => text.slice(0, MAX_LENGTH).toLowerCase();
  let best: string | undefined;
  let bestDistance = Math.max(2, normal(word).length / 2) + 1;
  for (const candidate of candidates.slice(0, MAX_CANDIDATES)) {
    const distance = editDistance(normal(word), normal(candidate));
    if (distance < bestDistance) [best, bestDistance] = [candidate, distance];
  }
  return best;
}

function editDistance(from: string, to: string): number {
  let row = Array.from({ length: to.length }, (_, column) => column + 1);
  for (let line = 0; line < from.length; line++) {
    let diagonal = line;
    let left = line + 1;
    row = row.map((above, column) => {
      left = Math.min(left + 1, above + 1, diagonal + (from[line] === to[column] ? 0 : 1));
      diagonal = above;
      return left;
    });
  }
  return row.at(-1) ?? from.length;
}
