import type { Group } from '../../spec/resolve.ts';
import { concat, type Text } from '../../terraform/expression.ts';
import { dnsAddress, type Join, registrationFlags } from './node.ts';

export function windowsUserData(group: Group, join: Join | undefined): Text | undefined {
  const lines = [
    ...(group.bootScript ? [bootScript(group.bootScript)] : []),
    ...(join ? [bootstrap(group, join)] : []),
  ];
  return lines.length > 0 ? concat('<powershell>\n', ...lines, '</powershell>\n') : undefined;
}

/**
 * A file of its own, so that its `exit` or a closing tag can't stop the node from joining.
 * Without the byte order mark, Windows PowerShell reads a script in the system's code page.
 */
function bootScript(script: string): string {
  const path = '"$env:TEMP\\eksmith-boot.ps1"';
  const bytes = Buffer.from(`\uFEFF${script}`).toString('base64');
  return `[IO.File]::WriteAllBytes(${path}, [Convert]::FromBase64String('${bytes}'))\n& ${path}\n`;
}

function bootstrap(group: Group, join: Join): Text {
  // PowerShell ends a string at a curly quote too. The schema refuses straight ones.
  const flags = [...registrationFlags(group), ...(group.kubelet?.flags ?? [])]
    .join(' ')
    .replace(/[\u2018-\u201B]/g, '$&$&');
  const parameters = {
    EKSClusterName: join.name,
    APIServerEndpoint: join.endpoint,
    Base64ClusterCA: join.certificate,
    ServiceCIDR: join.serviceCidr,
    DNSClusterIP: dnsAddress(join),
    KubeletExtraArgs: flags,
  };
  return concat(
    '& "$env:ProgramFiles\\Amazon\\EKS\\Start-EKSBootstrap.ps1"',
    ...Object.entries(parameters).flatMap(([name, value]) => [` -${name} '`, value, "'"]),
    '\n',
  );
}
