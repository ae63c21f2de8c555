// Migrates recorded deployments of terraform-aws-eks. They aren't part of the project, so this skips without them.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { sandbox, scalingGroupsOf } from '../support/account.ts';
import { Deployment, start } from '../support/deployment.ts';
import { stepsOf } from '../support/manual.ts';
import { deployApps, expectAllNew, withinBudgets } from '../support/nodes.ts';
import { hasRecorded, recorded } from '../support/recorded.ts';

const [write, undo, apply, eject] = stepsOf('docs/migrate.md');

const filesIn = ({ folder }: Deployment) =>
  Object.fromEntries(
    readdirSync(folder)
      .filter((name) => !name.startsWith('.'))
      .map((name) => [name, readFileSync(join(folder, name), 'utf8')]),
  );

async function adopt(version: string, name: string, onTestFinished) {
  const cluster = new Deployment({ name, region: 'us-east-1' }, { saves: false });
  onTestFinished(() => cluster.remove());
  await cluster.succeed('node', recorded('../tools/restore.mjs'), recorded('deployments', version), '.');
  const running = async () =>
    (await scalingGroupsOf(name)).flatMap(({ Instances }) => Instances.map(({ InstanceId }) => InstanceId)).sort();
  const [ids, original] = [await running(), filesIn(cluster)];

  const output = await write(cluster);
  expect(filesIn(cluster)['terraform.tfstate']).toBe(original['terraform.tfstate']);
  if (version === 'v19') {
    await undo(cluster);
    expect(filesIn(cluster)).toEqual(original);
    await cluster.succeed('eksmith', 'migrate', '--write');
  }
  const yaml = join(cluster.folder, 'eksmith.yaml');
  const text = readFileSync(yaml, 'utf8');
  writeFileSync(yaml, text.replace('hold: true', 'hold: true\n    subnetIds: [subnet-1]'));
  expect((await cluster.run('eksmith', 'synth')).stderr).toContain('before the migration has been applied');
  writeFileSync(yaml, text);

  const applied = await apply(cluster);
  expect(applied).not.toMatch(/^aws_.*Destroying/m);
  expect(await running()).toEqual(ids);
  expect(await sandbox.aws.calls({ action: 'StartInstanceRefresh', match: name })).toEqual([]);
  await cluster.expectEmptyPlan();
  Object.assign(cluster.file, parse(text));
  cluster.saves = true;
  return { cluster, output, status: applied };
}

/** Adds the entry that migrate proposes. */
function allowDrains(cluster: Deployment, output: string) {
  const [, proposal] = /Add this to the file.*\n((?: {4}.*\n)+)/.exec(output) ?? [];
  const { access, ...rest } = parse(proposal ?? '{}');
  Object.assign(cluster.file, rest, access && { access: { ...cluster.file.access, ...access } });
}

describe.runIf(hasRecorded)('a recorded deployment', () => {
  test.concurrent('of version 17 then loses its first worker group, and that alone', async ({ onTestFinished }) => {
    const { cluster, output, status } = await adopt('v17', 'shop', onTestFinished);
    expect(status).toMatch(/web is held.*\n.*al2023/);
    allowDrains(cluster, output);
    await deployApps(cluster);
    const { web, ...others } = await cluster.instanceIds();
    delete cluster.file.nodeGroups.web;
    const { result } = await withinBudgets(cluster, () => cluster.apply());
    expect(result.groups.web).toMatchObject({ action: 'remove', nodes: web.length });
    expect(await cluster.instanceIds()).toEqual(others);
  });

  test.concurrent('of version 19 can be undone, migrated again and ejected', async ({ onTestFinished }) => {
    const { cluster } = await adopt('v19', 'orchestra', onTestFinished);
    cluster.saves = false;
    const before = await cluster.instanceIds();
    await eject(cluster);
    const { code, output } = await start('tofu', ['apply', '-auto-approve', '-no-color'], cluster.folder).done;
    expect([code, output.match(/^aws_.*(Creating|Modifying|Destroying)/m)], output).toEqual([0, null]);
    expect(await cluster.instanceIds()).toEqual(before);
  });

  test.concurrent('of version 21 rolls the one group whose hold is lifted, with its boot script', async ({
    onTestFinished,
  }) => {
    const { cluster, output } = await adopt('v21', 'harbour', onTestFinished);
    expect(JSON.parse((await cluster.succeed('tofu', 'output', '-json')).stdout).oidc_provider_arn.value).toContain(
      'oidc-provider/',
    );
    allowDrains(cluster, output);
    const { apps, ...others } = await cluster.instanceIds();
    delete cluster.file.nodeGroups.apps.hold;
    await cluster.apply();
    const { apps: rolled, ...untouched } = await cluster.instanceIds();
    expectAllNew(apps, rolled);
    expect(untouched).toEqual(others);
    const { LaunchTemplateId, Version } = (await cluster.groups()).apps.Instances[0].LaunchTemplate;
    const { LaunchTemplateVersions } = await cluster.aws.ec2.describeLaunchTemplateVersions({
      LaunchTemplateId,
      Versions: [Version],
    });
    expect(atob(LaunchTemplateVersions[0].LaunchTemplateData.UserData)).toContain('echo "${HOSTNAME}" > /etc/motd');
  });
});
