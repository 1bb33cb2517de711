import { BinaryReader, BinaryWriter, WireType } from '@bufbuild/protobuf/wire';

interface Field {
  number: number;
  type: WireType;
  /** The offset after the field's tag. A length, if the type has one, comes next. */
  start: number;
  end: number;
}

/** A protobuf message without a schema. Fields stay bytes until asked for, so unknown ones are never touched. */
export class Message {
  private readonly fields: Field[] = [];

  constructor(readonly encoded: Uint8Array) {
    const reader = new BinaryReader(encoded);
    while (reader.pos < reader.len) {
      const [number, type] = reader.tag();
      const start = reader.pos;
      reader.skip(type, number);
      this.fields.push({ number, type, start, end: reader.pos });
    }
  }

  integer(number: number): bigint {
    const field = this.single(number, WireType.Varint);
    return field ? BigInt(this.readerAt(field).int64()) : 0n;
  }

  bytes(number: number): Buffer {
    const field = this.single(number, WireType.LengthDelimited);
    const bytes = field ? this.readerAt(field).bytes() : new Uint8Array();
    return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  }

  text(number: number): string {
    return this.bytes(number).toString();
  }

  message(number: number): Message {
    return new Message(this.bytes(number));
  }

  messages(number: number): Message[] {
    return this.all(number, WireType.LengthDelimited).map((field) => new Message(this.readerAt(field).bytes()));
  }

  /** These bytes with another integer at the end of `path`. Only it and the lengths that enclose it differ. */
  withInteger([number, ...rest]: readonly number[], value: bigint): Uint8Array {
    const isLeaf = rest.length === 0;
    const field = this.single(number, isLeaf ? WireType.Varint : WireType.LengthDelimited);
    if (!field) throw new Error(`field ${String(number)} is missing`);
    const writer = new BinaryWriter().raw(this.encoded.subarray(0, field.start));
    if (isLeaf) writer.int64(value);
    else writer.bytes(this.message(field.number).withInteger(rest, value));
    return writer.raw(this.encoded.subarray(field.end)).finish();
  }

  /** Refuses a repeated field: decoders merge the repeats, so changing one of them might not change the value. */
  private single(number: number | undefined, type: WireType): Field | undefined {
    const [field, repeat] = this.all(number, type);
    if (repeat) throw new Error(`field ${repeat.number} stands twice`);
    return field;
  }

  private all(number: number | undefined, type: WireType): Field[] {
    const found = this.fields.filter((field) => field.number === number);
    if (found.some((field) => field.type !== type)) throw new Error(`field ${String(number)} has the wrong type`);
    return found;
  }

  private readerAt({ start, end }: Field): BinaryReader {
    return new BinaryReader(this.encoded.subarray(start, end));
  }
}

/** Field values by field number. */
export interface Fields {
  [number: number]: bigint | string | Uint8Array | Fields;
}

export function encode(fields: Fields): Buffer {
  const writer = new BinaryWriter();
  for (const [number, value] of Object.entries(fields) as [string, Fields[number]][]) {
    if (typeof value === 'bigint') writer.tag(Number(number), WireType.Varint).int64(value);
    else {
      const bytes = typeof value === 'string' || value instanceof Uint8Array ? Buffer.from(value) : encode(value);
      writer.tag(Number(number), WireType.LengthDelimited).bytes(bytes);
    }
  }
  return Buffer.from(writer.finish());
}
