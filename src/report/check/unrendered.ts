// The findings on input that only says how to make objects.
import { dirname } from 'node:path';
import { shellWord } from '../../common/text.ts';
import { textAt } from '../../common/untyped.ts';
import type { Manifest } from '../files/read.ts';
import type { ReportedFinding } from '../finding.ts';

const CHART = 'helm template CHART --values VALUES';
const ARGO = 'argocd app manifests APP';

/** By `group/kind`, the objects that stand for other objects, and the command that prints those. */
const RENDERERS = new Map([
  ['helm.toolkit.fluxcd.io/HelmRelease', CHART],
  ['helm.fluxcd.io/HelmRelease', CHART],
  ['helm.cattle.io/HelmChart', CHART],
  ['kustomize.toolkit.fluxcd.io/Kustomization', 'flux build kustomization NAME --path PATH'],
  ['argoproj.io/Application', ARGO],
  ['argoproj.io/ApplicationSet', ARGO],
  ['template.openshift.io/Template', 'oc process --local -f FILE'],
]);

export function unrenderedObject(manifest: Manifest): ReportedFinding | undefined {
  const { object } = manifest;
  const command = RENDERERS.get(`${textAt(object, 'apiVersion').split('/')[0] ?? ''}/${object.kind}`);
  if (!command) return undefined;
  return findingOn(manifest, `What it deploys is not in the object. Check that with: ${command} | paasgate check -f -`);
}

export function unrenderedPatch(manifest: Manifest): ReportedFinding {
  const message =
    'This looks like a patch that no kustomization here uses. Check the overlay that does with -k, or leave it out with --exclude. If it is an object, pass it on standard input.';
  return findingOn(manifest, message);
}

export function unrenderedChart(templates: string): ReportedFinding {
  const command = `helm template ${folderArgument(templates)} | paasgate check -f -`;
  return notRendered(templates, `These are Helm templates. Check them with: ${command}`);
}

export function unrenderedOverlay(file: string, isComponent: boolean): ReportedFinding {
  const message = isComponent
    ? 'A component changes the objects of the overlay that uses it. Check that with: paasgate check -k OVERLAY'
    : `Only kustomize can tell what its objects will be. Check them with: paasgate check -k ${folderArgument(file)}`;
  return notRendered(file, message);
}

function findingOn({ object, document, at }: Manifest, message: string): ReportedFinding {
  const namespace = textAt(object, 'metadata', 'namespace') || undefined;
  const name = { kind: object.kind, namespace, name: textAt(object, 'metadata', 'name') };
  return { ...notRendered(document.file, message), line: document.lineOf(at), object: name };
}

function notRendered(file: string, message: string): ReportedFinding {
  return { severity: 'not-checked', rule: 'not-rendered', file, message };
}

/** The folder of `path`, which must not pass for a flag. */
function folderArgument(path: string): string {
  return shellWord(dirname(path).replace(/^-/, './-'));
}
