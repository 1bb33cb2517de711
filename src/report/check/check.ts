import { fieldName } from '../../common/text.ts';
import type { Unreadable } from '../files/read.ts';
import type { Settings } from '../../policy/settings.ts';
import { gapsIn, type ObjectName, type ReportedFinding } from '../finding.ts';
import { type PodPrediction, predictWorkloads } from './predictions.ts';
import type { Input } from './input.ts';
import { TenancyCheck } from './tenancy.ts';
import { applyTo, type CheckSnapshot } from './applied.ts';

export interface WorkloadReport extends PodPrediction {
  file: string;
  line?: number;
  object: ObjectName;
}

export interface CheckReport {
  facts: 'files' | 'cluster';
  objects: number;
  passedOver: number;
  errors: Unreadable[];
  findings: ReportedFinding[];
  workloads: WorkloadReport[];
}

/** Says what the webhook would, if the input were applied to the snapshot. It changes the snapshot, but not the input. */
export function check(input: Input, snapshot: CheckSnapshot, settings: Settings): CheckReport {
  const { errors, unrendered, passedOver } = input;
  // The steps below write into the entries, and with --lookup-images one input is checked again.
  const entries = input.entries.map((entry) => ({ ...entry, findings: [...entry.findings] }));
  applyTo(snapshot, entries);
  const tenancy = new TenancyCheck(snapshot, entries, settings.paas);
  const predictions = predictWorkloads(snapshot, entries, settings.fsGroup);
  const findings = [...gapsIn(snapshot.coverage), ...unrendered, ...tenancy.configFindings];
  const workloads: WorkloadReport[] = [];
  for (const entry of entries) {
    const { kind, namespace, name, document, at } = entry;
    const { file } = document;
    const object = { kind, namespace, name };
    for (const { severity, rule, path, message } of [...entry.findings, ...tenancy.findingsOn(entry)]) {
      const line = document.lineOf([...at, ...path]);
      findings.push({ severity, rule, file, line, object, field: fieldName(path) || undefined, message });
    }
    for (const prediction of predictions.get(entry) ?? [])
      workloads.push({ file, line: document.lineOf(at), object, ...prediction });
  }
  const facts = snapshot.hasCluster ? 'cluster' : 'files';
  return { facts, objects: entries.length, passedOver, errors, findings, workloads };
}
