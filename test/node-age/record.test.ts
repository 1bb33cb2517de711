import { BinaryWriter, WireType } from '@bufbuild/protobuf/wire';
import fc from 'fast-check';
import t from 'tap';
import { readRecord } from '../../src/node-age/record.ts';
import { formatTime } from '../../src/node-age/time.ts';
import { bareRecord, OLD, OLDER, seconds } from './support.ts';

const RUNS = { seed: 1, numRuns: 1000 };
// Drawn by magnitude, so that every length of varint turns up.
const anyTime = fc
  .integer({ min: 0, max: 38 })
  .chain((bits) => fc.integer({ min: -(2 ** bits), max: 2 ** bits }))
  .filter((time) => time > seconds('0001-01-01T00:00:00Z') && time <= seconds('9999-12-31T23:59:59Z'));

const field = (number: number, type: WireType) => new BinaryWriter().tag(number, type);
const nested = (number: number, ...parts: (Uint8Array | string)[]) =>
  field(number, WireType.LengthDelimited)
    .bytes(Buffer.concat(parts.map((part) => Buffer.from(part))))
    .finish();
const secondsField = (time: number) => field(1, WireType.Varint).int64(time).finish();

t.test('protobuf: the result is the record as it would have been written with the new time', async (t) => {
  const number = fc.integer({ min: 9, max: 2 ** 28 });
  const unknownField = fc.oneof(
    fc.tuple(number, fc.bigInt(0n, 2n ** 64n - 1n)).map(([n, v]) => field(n, WireType.Varint).uint64(v).finish()),
    fc.tuple(number, fc.nat()).map(([n, v]) => field(n, WireType.Bit32).fixed32(v).finish()),
    fc.tuple(number, fc.nat()).map(([n, v]) => field(n, WireType.Bit64).fixed64(v).finish()),
    fc.tuple(number, fc.uint8Array({ maxLength: 130, size: 'max' })).map(([n, v]) => nested(n, v)),
  );
  const unknown = fc.array(unknownField, { maxLength: 2 }).map((fields) => Buffer.concat(fields));
  const property = fc.property(anyTime, anyTime, fc.array(unknown, { minLength: 8, maxLength: 8 }), (from, to, u) => {
    const sameBytesElsewhere = nested(17, nested(8, secondsField(from)));
    const build = (time: number) => {
      const metadata = nested(
        1,
        u[2],
        nested(1, 'n'),
        sameBytesElsewhere,
        nested(8, u[3], secondsField(time), u[4]),
        u[5],
      );
      const typeMeta = nested(1, nested(1, 'v1'), nested(2, 'Node'));
      return Buffer.concat([Buffer.from('k8s\0'), typeMeta, u[0], nested(2, u[1], metadata, u[6]), u[7]]);
    };
    const record = readRecord(build(from), 'n');
    return record.created === from && record.withCreated(to).equals(build(to));
  });
  t.doesNotThrow(() => fc.assert(property, RUNS));
});

t.test('JSON: likewise, whatever else it holds', async (t) => {
  const property = fc.property(
    anyTime,
    anyTime,
    fc.jsonValue({ stringUnit: 'binary' }),
    fc.nat(2),
    (from, to, x, indent) => {
      const decoy = { x, metadata: { creationTimestamp: formatTime(from) }, creationTimestamp: formatTime(from) };
      const build = (time: number) => {
        const metadata = { decoy, text: JSON.stringify(decoy), creationTimestamp: formatTime(time), name: 'n' };
        const text = JSON.stringify({ kind: 'Node', apiVersion: 'v1', before: [decoy], decoy, metadata }, null, indent);
        return Buffer.from(`${text.slice(0, -1)},"large":12345678901234567890.0,"escaped":"\\u003c"}\n`);
      };
      return readRecord(build(from), 'n').withCreated(to).equals(build(to));
    },
  );
  t.doesNotThrow(() => fc.assert(property, RUNS));
});

t.test('YAML: likewise', async (t) => {
  const property = fc.property(anyTime, anyTime, fc.string({ unit: 'grapheme' }), (from, to, text) => {
    const line = (time: number) => `  creationTimestamp: "${formatTime(time)}"\n`;
    const build = (time: number) =>
      Buffer.from(
        `apiVersion: v1\nfuture:\n${line(from)}kind: Node\nmetadata:\n  annotations:\n  ${line(from)}` +
          `    text: |\n      ${text}\n    ${line(from)}${line(time)}  name: "n"\n` +
          `status:\n${line(from)}  nodeInfo:\n    systemUUID: ""\n`,
      );
    return readRecord(build(from), 'n').withCreated(to).equals(build(to));
  });
  t.doesNotThrow(() => fc.assert(property, RUNS));
});

t.test('a record that would not come back byte for byte is refused', async (t) => {
  const offset = `{"kind":"Node","apiVersion":"v1","metadata":{"name":"n","creationTimestamp":"2021-03-12T22:48:27+01:00"}}`;
  t.throws(() => readRecord(Buffer.from(offset), 'n').withCreated(seconds(OLDER)), /does not give the old bytes/);
  const twice = offset.replace('"name"', `"creationTimestamp":"${OLD}","name"`);
  t.throws(() => readRecord(Buffer.from(twice), 'n').withCreated(seconds(OLDER)), /does not read back/);
  const merged = Buffer.concat([bareRecord('n', OLD), nested(2, nested(1, nested(8, secondsField(1))))]);
  t.throws(() => readRecord(merged, 'n'), /field 2 stands twice/);
});
