import { build } from './compile.js';

await build();
