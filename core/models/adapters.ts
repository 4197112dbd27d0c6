import type { ModelApi } from '../config/settings.js';
import { chat } from './chat.js';
import type { Adapter } from './conversation.js';
import { messages } from './messages.js';
import { replay } from './replay.js';
import { responses } from './responses.js';

export const ADAPTERS: Record<ModelApi, Adapter> = { chat, responses, messages, replay };
