// The node half of a CSI driver: a volume is a folder of root's, bind-mounted into the Pod.
import { existsSync, mkdirSync, rmdirSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { BinaryReader, BinaryWriter, WireType } from '@bufbuild/protobuf/wire';
import { Server, ServerCredentials, status } from '@grpc/grpc-js';
import { mustRun } from '../../support/processes.ts';
import { NODE } from './node-cluster.ts';

const SOCKETS = '/var/lib/kubelet/plugins_registry';
/** NodeGetCapabilitiesResponse { capabilities { rpc { type: VOLUME_MOUNT_GROUP } } } */
const MOUNT_GROUP_CAPABILITY = Buffer.from([0x0a, 4, 0x0a, 2, 0x08, 6]);

/** Makes the volume's folder on first use, as a new file system would be. */
export function volumeFolder(handle: string) {
  const folder = join('/var/lib/volumes', handle);
  mkdirSync(folder, { recursive: true, mode: 0o755 });
  return folder;
}

/** With `mountGroup` it asks kubelet for the Pod's group, and does nothing with it. */
export async function startCsiPlugin(name: string, { mountGroup = false } = {}) {
  const socket = join(SOCKETS, `${name}.sock`);
  const methods: Record<string, (request: Buffer) => Promise<Buffer | void> | Buffer | void> = {
    '/pluginregistration.Registration/GetInfo': () => encode('CSIPlugin', name, socket, '1.0.0'),
    '/pluginregistration.Registration/NotifyRegistrationStatus': () => {},
    '/csi.v1.Node/NodeGetInfo': () => encode(NODE),
    '/csi.v1.Node/NodeGetCapabilities': () => (mountGroup ? MOUNT_GROUP_CAPABILITY : undefined),
    async '/csi.v1.Node/NodePublishVolume'(request) {
      const [handle, target] = [stringField(request, 1), stringField(request, 4)];
      // kubelet makes up an inline volume's handle, so that goes by its name in the Pod.
      const volume = handle.startsWith('csi-') ? basename(dirname(target)) : handle;
      if (existsSync(target)) return;
      mkdirSync(target, { recursive: true });
      // Never read-only, so that a walk would show even where kubelet should make none.
      await mustRun('mount', ['--bind', volumeFolder(volume), target]);
    },
    async '/csi.v1.Node/NodeUnpublishVolume'(request) {
      const target = stringField(request, 2);
      if (!existsSync(target)) return;
      await mustRun('umount', [target]);
      rmdirSync(target);
    },
  };

  const server = new Server();
  const asIs = (bytes) => bytes;
  for (const [path, method] of Object.entries(methods)) {
    const handler = async (call, answer) => {
      try {
        answer(null, (await method(call.request)) ?? encode());
      } catch (error) {
        answer({ code: status.INTERNAL, details: String(error) });
      }
    };
    server.register(path, handler, asIs, asIs, 'unary');
  }
  await promisify(server.bindAsync.bind(server))(`unix://${socket}`, ServerCredentials.createInsecure());
  return server;
}

/** A message whose fields 1, 2 and so on are these strings. */
function encode(...fields: string[]) {
  const writer = new BinaryWriter();
  fields.forEach((text, index) => writer.tag(index + 1, WireType.LengthDelimited).string(text));
  return Buffer.from(writer.finish());
}

function stringField(message: Buffer, wanted: number) {
  const reader = new BinaryReader(message);
  for (;;) {
    const [field, type] = reader.tag();
    if (field === wanted) return reader.string();
    reader.skip(type);
  }
}
