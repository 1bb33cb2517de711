/** The bytes of a stream. It stops reading once it has more than `maxBytes`, so the caller must check the length. */
export async function readUpTo(maxBytes: number, stream: AsyncIterable<Buffer>): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of stream) {
    chunks.push(chunk);
    if ((bytes += chunk.length) > maxBytes) break;
  }
  return Buffer.concat(chunks);
}
