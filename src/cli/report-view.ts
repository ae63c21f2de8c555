// What a report says, in the order that it says it. The terminal and Markdown only differ in form.
import { disturbedBy, type GroupImpact, hasChanges, type Report, severity } from '../impact/report.ts';
import type { ResourceChange } from '../terraform/plan.ts';
import { plural } from '../words.ts';

const OUR_RESOURCE = /^aws_\w+\.eksmith(_|$)/;
const OUR_STEP = /^terraform_data\.eksmith_(owner|guard|settle|gate|origin_.+)$/;
const MAX_OURS = 10;
const UNDRAINED = 'Nodes go without a drain that respects disruption budgets.';

export interface Row {
  key: string;
  action: string;
  nodes: string;
  reasons: string[];
  impact: GroupImpact;
}

export interface Remark {
  kind: 'Refused' | 'Blocked' | 'Warning' | 'Note';
  text: string;
}

export interface ReportView {
  rows: Row[];
  remarks: Remark[];
  /** An action, and what it is done to. */
  resources: [string, string][];
  summary: string;
}

function rowOf([key, impact]: [string, GroupImpact]): Row {
  const { action, certain, pending, undrained, nodes, maxNodes, reasons } = impact;
  const marks = [undrained && 'UNDRAINED', pending && 'pending'].filter(Boolean);
  return {
    key,
    action: [certain ? action : `may ${action}`, ...marks].join(', '),
    nodes: nodes === null ? `up to ${maxNodes}` : String(nodes),
    reasons,
    impact,
  };
}

function remarksOf({ groups, notes, blockers, refusals }: Report, rows: Row[]): Remark[] {
  const as = (kind: Remark['kind'], texts: string[]): Remark[] => texts.map((text) => ({ kind, text }));
  const keysByNote = new Map<string, string[]>();
  for (const [key, impact] of Object.entries(groups)) {
    for (const note of impact.notes) keysByNote.set(note, [...(keysByNote.get(note) ?? []), key]);
  }
  const undrained = rows.filter(({ impact }) => impact.undrained).map(({ key }) => key);
  return [
    ...as('Refused', refusals),
    ...as('Blocked', blockers),
    ...as('Warning', undrained.length > 0 ? [`${undrained.join(', ')}: ${UNDRAINED}`] : []),
    ...as('Note', [...[...keysByNote].map(([note, keys]) => `${keys.join(', ')}: ${note}`), ...notes]),
  ];
}

/** Others' resources are always named. Many of ours with one action are counted. */
function resourceRows(resources: ResourceChange[]): [string, string][] {
  const row = ({ action, address, movedFrom }: ResourceChange): [string, string] => [
    action,
    movedFrom ? `${address} (was ${movedFrom})` : address,
  ];
  const ours = resources.filter(({ address }) => OUR_RESOURCE.test(address));
  return [
    ...resources.filter(({ address }) => !OUR_RESOURCE.test(address)).map(row),
    ...[...new Set(ours.map(({ action }) => action))].flatMap((action): [string, string][] => {
      const alike = ours.filter((change) => change.action === action);
      return alike.length > MAX_OURS ? [[action, `${alike.length} of eksmith's resources`]] : alike.map(row);
    }),
  ];
}

function summaryOf(report: Report, rows: Row[], resources: number): string {
  const groups = Object.keys(report.groups).length;
  if (!hasChanges(report) && rows.length === 0) return 'No changes.';
  const inexact = rows.some(({ impact }) => impact.nodes === null || (!impact.certain && impact.nodes > 0));
  const nodes = `${inexact ? 'Up to ' : ''}${plural(report.disturbedNodes, 'node')} disturbed.`;
  return [
    // Without groups, as in a destroy, the report knows nothing of nodes.
    groups > 0 && (report.disturbedNodes > 0 ? nodes : 'No node is disturbed.'),
    groups > rows.length && `${plural(groups - rows.length, 'group')} unchanged.`,
    resources > 0 && `${plural(resources, 'resource')} to change.`,
    resources === 0 && rows.length === 0 && "Only eksmith's own steps run.",
  ]
    .filter(Boolean)
    .join(' ');
}

export function viewOf(report: Report): ReportView {
  const rows = Object.entries(report.groups)
    .filter(([, { action, pending }]) => action !== 'none' || pending)
    .sort(
      ([, a], [, b]) =>
        Number(b.undrained) - Number(a.undrained) || severity(b) - severity(a) || disturbedBy(b) - disturbedBy(a),
    )
    .map(rowOf);
  const resources = report.resources.filter(({ address }) => !OUR_STEP.test(address));
  return {
    rows,
    remarks: remarksOf(report, rows),
    resources: resourceRows(resources),
    summary: summaryOf(report, rows, resources.length),
  };
}
