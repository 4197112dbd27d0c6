import { ANTHROPIC } from './anthropic.js';
import { DEEPSEEK } from './deepseek.js';
import { GEMINI } from './gemini.js';
import { LLAMA_CPP, OLLAMA } from './local.js';
import { MISTRAL } from './mistral.js';
import { AZURE, OPENAI_CHAT, OPENAI_RESPONSES } from './openai.js';
import { OPENROUTER } from './openrouter.js';

/**
 * `models` holds each model's dollars per million tokens. `tried` names the two models that tests use, and `settings`
 * is what a user has to set besides the endpoint, the key and the model.
 */
export const VENDORS = [
  OPENAI_RESPONSES,
  OPENAI_CHAT,
  ANTHROPIC,
  OPENROUTER,
  AZURE,
  GEMINI,
  MISTRAL,
  DEEPSEEK,
  OLLAMA,
  LLAMA_CPP,
].map((vendor) => ({ tried: Object.keys(vendor.models), settings: {}, ...vendor }));
