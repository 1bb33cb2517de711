// What a Paas asks for and does not get. The status names it, so that nobody waits for it.
import { fieldName, type FieldPath, quote } from '../../common/text.ts';
import type { Paas } from '../tenancy/model.ts';
import { unmappedRoles } from './access.ts';
import type { PaasConfigSpec, PaasSpec, WithSecrets } from './objects.schema.ts';

export function secretsIn(holder: WithSecrets | null | undefined, at: FieldPath): string[] {
  const fields = (['secrets', 'sshSecrets'] as const).filter((field) => isFilled(holder?.[field]));
  return fields.map((field) => fieldName([...at, field]));
}

export function notProvidedTo(paas: Paas, spec: PaasSpec, config?: PaasConfigSpec): string[] {
  const { namespaces = {}, capabilities = {} } = spec;
  const found = unmappedRoles(spec, config).map((role) => `the role ${quote(role)} (no PaasConfig maps it)`);
  found.push(...secretsIn(spec, ['spec']));
  for (const [name, entry] of Array.isArray(namespaces) ? [] : Object.entries(namespaces)) {
    found.push(...secretsIn(entry, ['spec', 'namespaces', name]));
  }
  for (const name of paas.capabilities) {
    const at = ['spec', 'capabilities', name];
    const { quotas, default_permissions: permissions } = config?.capabilities?.[name] ?? {};
    found.push(...secretsIn(capabilities[name], at));
    if (capabilities[name]?.extra_permissions) found.push(fieldName([...at, 'extra_permissions']));
    if (isFilled(permissions)) found.push(`the default_permissions of ${fieldName(at)}`);
    if (quotas?.clusterwide) found.push(`the clusterwide quota of ${fieldName(at)}`);
  }
  return found;
}

function isFilled(map: object | undefined): boolean {
  return Object.keys(map ?? {}).length > 0;
}
