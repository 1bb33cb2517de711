// Who mounts what in a Pod.
import type {
  V1Container,
  V1PodSecurityContext,
  V1PodSpec,
  V1SecurityContext,
  V1Volume,
} from '@kubernetes/client-node';

export interface Container {
  name: string;
  image: string;
  /** It ends before the others start. A sidecar among the init containers does not. */
  isInit: boolean;
  /** Undefined where the image decides. */
  user: 'root' | 'non-root' | undefined;
  runAsGroup: number | undefined;
  /** It keeps the capability that gosu, su and the like need. */
  canChangeUser: boolean;
}

/** One container's use of a volume. */
export interface Mount {
  container: Container;
  readOnly: boolean;
}

export function allContainers({ initContainers = [], containers }: V1PodSpec): V1Container[] {
  // Go sends null for a Pod without containers.
  return [...initContainers, ...((containers as V1Container[] | null) ?? [])];
}

/** The mounts are by volume name. A volume that no container mounts is not among them. */
export function readContainers(spec: V1PodSpec): { containers: Container[]; mounts: Map<string, Mount[]> } {
  const mounts = new Map<string, Mount[]>();
  const containers = allContainers(spec).map((source, index) => {
    const isInit = index < (spec.initContainers?.length ?? 0) && source.restartPolicy !== 'Always';
    const container = readContainer(source, isInit, spec.securityContext);
    for (const { name, readOnly = false } of source.volumeMounts ?? []) {
      const known = mounts.get(name);
      if (known) known.push({ container, readOnly });
      else mounts.set(name, [{ container, readOnly }]);
    }
    return container;
  });
  return { containers, mounts };
}

function readContainer(source: V1Container, isInit: boolean, pod: V1PodSecurityContext = {}): Container {
  const { name, image = '', securityContext: own = {} } = source;
  const { runAsUser = pod.runAsUser, runAsGroup = pod.runAsGroup, runAsNonRoot = pod.runAsNonRoot } = own;
  const user = runAsUser === 0 ? 'root' : (runAsUser ?? runAsNonRoot) ? 'non-root' : undefined;
  return { name, image, isInit, user, runAsGroup, canChangeUser: canChangeUser(own) };
}

function canChangeUser({ privileged, capabilities }: V1SecurityContext): boolean {
  const isIn = (names: string[] = []): boolean => names.some((name) => /^(ALL|SETGID)$/i.test(name));
  return privileged === true || isIn(capabilities?.add) || !isIn(capabilities?.drop);
}

export function writersIn(mounts: readonly Mount[]): Container[] {
  return containersIn(mounts.filter(({ readOnly }) => !readOnly));
}

export function containersIn(mounts: readonly Mount[]): Container[] {
  return [...new Set(mounts.map(({ container }) => container))];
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
