import { expect, test } from '@jest/globals';
import { imageNameError } from './image-puller.js';

const DIGEST = `sha256:${'a'.repeat(64)}`;

test.each([
  'busybox',
  'a_b__c.d--e/f:V1.0_x-y',
  'localhost:5000/a',
  'Registry.Example.com/team/trainer:v2',
  '[::1]:5000/a:1',
  `a@${DIGEST}`,
  `10.0.0.1:5000/a:1@${DIGEST}`,
])('%s is a valid image name', (image) => {
  expect(imageNameError(image)).toBeUndefined();
});

test.each([
  '',
  'a b',
  'a:',
  'a::1',
  'a//b',
  '-a',
  'a___b',
  'https://a/b',
  'a@sha256:1',
  '<a>',
  'a'.repeat(256),
])('"%s" is not a valid image name', (image) => {
  expect(imageNameError(image)).toBe('invalid reference format');
});

test('the error for capitals names the repository', () => {
  expect(imageNameError('10.0.0.1:5000/Trainer:v2')).toContain('(Trainer) must be lowercase');
});
