// Groups that `eksmith migrate` took over, and that still run as they were made.
import type { Report } from './problems.ts';
import type { Group } from './resolve.ts';

/** EKS can't give a running group another launch template. */
export function lacksTemplate({ type, adopted }: Group): boolean {
  return type === 'managed' && adopted?.template === false;
}

/** What must change in the file before an adopted group's hold can be lifted. */
export function prerequisitesOf(group: Group): string[] {
  return [
    ...(group.image.family === 'al2'
      ? ['Set image.family to al2023 or bottlerocket, as AL2 has had its last release.']
      : []),
    ...(lacksTemplate(group)
      ? ["Remove `adopted`, which replaces the group: EKS can't give it another launch template."]
      : []),
  ];
}

export function checkAdoption(group: Group, report: Report): void {
  const remedy = prerequisitesOf(group).join(' ');
  if (group.image.family === 'al2' && group.adopted?.template !== false) {
    report(['image', 'family'], 'is only for a group that was adopted as it runs', remedy);
  } else if (remedy && !group.hold) {
    report(['hold'], "can't be lifted yet", remedy);
  }
}
