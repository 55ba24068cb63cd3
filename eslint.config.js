import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import globals from 'globals';
import ts from 'typescript-eslint';

const policy = ['target', 'retry', 'signing', 'secrets', 'schemas'];
const io = ['store', 'transport'];
const engine = ['api', 'dispatch', 'activities', 'attempt', 'workflows'];
const outer = ['cli', 'dev', 'client', 'receiver'];

/** Imports point one way: cli -> api, dispatch, activities -> attempt -> store, transport -> pure policy. */
const forbid = (folders, others, packages = []) => ({
  files: folders.map((folder) => `src/${folder}/**`),
  rules: {
    '@typescript-eslint/no-restricted-imports': [
      'error',
      {
        patterns: [
          { regex: `^(\\.\\./)+(${others.join('|')})/`, message: 'This layer may not depend on that one.' },
          ...packages.map((regex) => ({ regex, allowTypeImports: true, message: 'This layer may not load that.' })),
        ],
      },
    ],
  },
});

export default defineConfig(
  { ignores: ['dist', '.hookwright'] },
  js.configs.recommended,
  ts.configs.recommended,
  { languageOptions: { globals: globals.node } },
  {
    files: ['src/**/*.ts', 'console/src/**/*.{ts,tsx}'],
    extends: [ts.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/switch-exhaustiveness-check': ['error', { considerDefaultExhaustiveForUnions: true }],
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
      '@typescript-eslint/no-confusing-void-expression': ['error', { ignoreArrowShorthand: true }],
    },
  },
  { rules: { '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true }] } },
  forbid(policy, [...io, ...engine, ...outer], ['^(pg|undici|fastify|node:(fs|dns|http|https))(/|$)']),
  forbid(io, [...engine, ...outer]),
  forbid(['attempt'], ['api', 'dispatch', 'activities', 'workflows', ...outer], ['^@temporalio/']),
  forbid(['api', 'dispatch', 'activities'], outer),
  forbid(['workflows'], [...io, 'api', ...outer], ['^(?!\\./|@temporalio/workflow$)']),
  forbid(['client'], [...io, ...engine, 'cli', 'dev'], ['^(pg|fastify|@temporalio/)']),
  forbid(['receiver'], [...io, ...engine, 'cli', 'dev', 'schemas'], ['^(?!\\.|node:|structured-headers$)']),
);
