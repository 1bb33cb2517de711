import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Cluster } from './cluster.ts';
import { GROUP } from './objects.ts';
import { eventually, root } from './processes.ts';
import { parse } from './yaml.ts';

const CRDS = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions';

/** Our CRDs, or with OPR_PAAS_CRDS set, the operator's own from its folders v1alpha1 and v1alpha2. */
function paasCrds(version = 'v1alpha2') {
  const real = process.env.OPR_PAAS_CRDS;
  const dir = real ? join(real, version) : join(root, 'manifests/crds');
  const files = readdirSync(dir).filter((file) => file.startsWith('paas'));
  const crds = files.map((file) => parse(readFileSync(join(dir, file), 'utf8')));
  return real || version === 'v1alpha2' ? crds : crds.map(asV1alpha1);
}

function asV1alpha1(crd) {
  crd.spec.versions = [{ ...crd.spec.versions.find(({ name }) => name === 'v1alpha1'), storage: true }];
  return crd;
}

export async function installPaasCrds(cluster: Cluster, version = 'v1alpha2') {
  const crds = paasCrds(version);
  for (const crd of crds) await cluster.must('POST', CRDS, crd);
  await eventually(
    async () => (await cluster.must('GET', `/apis/${GROUP}/${version}`)).resources.length === 2 * crds.length,
  );
}

export async function removePaasCrds(cluster: Cluster) {
  for (const { metadata } of paasCrds()) await cluster.must('DELETE', `${CRDS}/${metadata.name}`);
  await eventually(async () => (await cluster.must('GET', CRDS)).items.length === 0);
}

/** A CRD that takes any object, for a neighbour whose own is not at hand. */
export function standInCrd(apiVersion: string, kind: string, scope = 'Namespaced') {
  const [group, name] = apiVersion.split('/');
  const plural = `${kind.toLowerCase()}s`;
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  const spec = { group, scope, names: { kind, plural }, versions: [{ name, served: true, storage: true, schema }] };
  const metadata = { name: `${plural}.${group}` };
  return { apiVersion: 'apiextensions.k8s.io/v1', kind: 'CustomResourceDefinition', metadata, spec };
}

export const REPORT_CRDS = [
  standInCrd('openreports.io/v1alpha1', 'Report'),
  standInCrd('openreports.io/v1alpha1', 'ClusterReport', 'Cluster'),
];
