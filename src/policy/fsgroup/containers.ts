// Who mounts what in a Pod.
import type { V1Container, V1PodSpec, V1Volume } from '@kubernetes/client-node';

/** One container's use of a volume. */
export interface Mount {
  container: string;
  readOnly: boolean;
  /** False also where the image decides. */
  isNonRoot: boolean;
  runAsGroup: number | undefined;
}

/** By volume name. A volume that no container mounts is not in it. */
export function mountsOf(spec: V1PodSpec): Map<string, Mount[]> {
  const mounts = new Map<string, Mount[]>();
  const pod = spec.securityContext ?? {};
  // Go sends null for a Pod without containers.
  const containers = [...(spec.initContainers ?? []), ...((spec.containers as V1Container[] | null) ?? [])];
  for (const { name: container, securityContext, volumeMounts = [] } of containers) {
    const {
      runAsUser = pod.runAsUser,
      runAsGroup = pod.runAsGroup,
      runAsNonRoot = pod.runAsNonRoot,
    } = securityContext ?? {};
    const isNonRoot = runAsUser === undefined ? runAsNonRoot === true : runAsUser > 0;
    for (const { name, readOnly = false } of volumeMounts) {
      const mount = { container, readOnly, isNonRoot, runAsGroup };
      const known = mounts.get(name);
      if (known) known.push(mount);
      else mounts.set(name, [mount]);
    }
  }
  return mounts;
}

const GROUP_READ = 0o040;
const DEFAULT_FILE_MODE = 0o644;

/** Whether fsGroup would open up a file that the group is not meant to read, such as an ssh key. */
export function hasPrivateFile({ secret, configMap, downwardAPI, projected }: V1Volume): boolean {
  const volume = secret ?? configMap ?? downwardAPI ?? projected;
  if (!volume) return false;
  const { defaultMode = DEFAULT_FILE_MODE } = volume;
  const sources = projected
    ? (projected.sources ?? []).map((source) => source.secret ?? source.configMap ?? source.downwardAPI)
    : [secret ?? configMap ?? downwardAPI];
  return sources.some((source) => {
    const modes = source?.items?.length ? source.items.map(({ mode }) => mode ?? defaultMode) : [defaultMode];
    return modes.some((mode) => (mode & GROUP_READ) === 0);
  });
}
