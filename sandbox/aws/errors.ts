import { randomUUID } from 'node:crypto';
import { AwsError, type AwsResponse } from './protocol.ts';
import { element, escapeXml, xmlResponse } from './query.ts';

const QUERY_SERVICES = ['autoscaling', 'iam', 'sts', 'elasticloadbalancing'];

/** Writes a refusal in the service's own protocol. */
export function errorResponse(service: string, { code, message, status }: AwsError): AwsResponse {
  const detail = element('Code', code) + element('Message', escapeXml(message));
  if (service === 'ec2') {
    const errors = element('Errors', element('Error', detail));
    return xmlResponse(element('Response', errors + element('RequestID', randomUUID())), status);
  }
  if (service === 's3') return xmlResponse(element('Error', detail), status);
  if (QUERY_SERVICES.includes(service)) {
    const error = element('Error', element('Type', status < 500 ? 'Sender' : 'Receiver') + detail);
    return xmlResponse(element('ErrorResponse', error + element('RequestId', randomUUID())), status);
  }
  return {
    status,
    headers: { 'content-type': 'application/json', 'x-amzn-errortype': code },
    body: JSON.stringify({ __type: code, message }),
  };
}

export function throttlingError(service: string): AwsError {
  if (service === 'ec2') return new AwsError('RequestLimitExceeded', 'Request limit exceeded.', 503);
  if (service === 'eks') return new AwsError('TooManyRequestsException', 'Too Many Requests', 429);
  if (service === 's3') return new AwsError('SlowDown', 'Please reduce your request rate.', 503);
  return new AwsError(QUERY_SERVICES.includes(service) ? 'Throttling' : 'ThrottlingException', 'Rate exceeded');
}
