// Written by `gate init --agent opencode`. It passes OpenCode's events to `gate hook`.
/* eslint-disable */

// prettier-ignore
export const Gate = async ({ client, directory, worktree }) => {
  const toolsFolder = null;
  const mcpServer = null;

  const { spawnSync } = await import("node:child_process");
  const PATH = toolsFolder ? `${process.env.PATH}:${worktree}/${toolsFolder}` : process.env.PATH;
  const briefs = new Map();
  const lastWords = new Map();
  const lastChecked = new Map();
  const subagents = new Set();

  // It blocks, so that OpenCode cannot end a run while the gate is still deciding.
  const ask = (hook, session_id, fields) => {
    const input = JSON.stringify({ host: "opencode", session_id, cwd: directory, ...fields });
    const options = { input, env: { ...process.env, PATH }, encoding: "utf8", timeout: 30_000 };
    try {
      return JSON.parse(spawnSync("gate", ["hook", hook], options).stdout) ?? {};
    } catch {
      return {};
    }
  };

  // OpenCode has no stop hook, but its loop goes on when a new message is there as the last one ends.
  const checkTurn = async ({ id, sessionID, agent, providerID, modelID, variant }) => {
    const words = lastWords.get(sessionID);
    const { reason, systemMessage } = ask("stop", sessionID, {
      last_assistant_message: words?.messageID === id ? words.text : "",
      permission_mode: agent === "plan" ? "plan" : "default",
      timestamp: id,
    });
    if (reason) {
      const body = { agent, variant, model: { providerID, modelID }, parts: [{ type: "text", text: reason }] };
      await client.session.prompt({ path: { id: sessionID }, body });
    } else if (systemMessage) {
      await client.tui.showToast({ body: { message: systemMessage, variant: "warning" } });
    }
  };

  return {
    config: async (config) => {
      if (mcpServer) config.mcp = { gate: { type: "local", command: mcpServer }, ...config.mcp };
    },
    "experimental.chat.system.transform": async ({ sessionID }, { system }) => {
      if (!sessionID) return;
      if (!briefs.has(sessionID)) briefs.set(sessionID, ask("start", sessionID).hookSpecificOutput?.additionalContext);
      if (briefs.get(sessionID)) system.push(briefs.get(sessionID));
    },
    "tool.execute.before": async ({ tool, sessionID }, { args }) => {
      if (!/bash|edit|write|patch/.test(tool)) return;
      const denial = ask("pre-tool", sessionID, { tool_name: tool, tool_input: args }).hookSpecificOutput;
      if (denial) throw new Error(denial.permissionDecisionReason);
    },
    "experimental.text.complete": async ({ sessionID, messageID }, { text }) => {
      lastWords.set(sessionID, { messageID, text });
    },
    event: async ({ event: { type, properties } }) => {
      const info = properties?.info;
      if (type === "session.created" && info.parentID) subagents.add(info.id);
      if (type !== "message.updated" || info.finish !== "stop" || info.summary || info.error) return;
      if (subagents.has(info.sessionID) || lastChecked.get(info.sessionID) === info.id) return;
      lastChecked.set(info.sessionID, info.id);
      await checkTurn(info).catch(() => {});
    },
  };
};
